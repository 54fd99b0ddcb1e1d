//! ARPACK's implicitly restarted Lanczos method on `D^-½ L D^-½`.
//!
//! It iterates one vector, and so can miss copies of a repeated eigenvalue. After each run the
//! pairs found are moved to the top of the spectrum, and another run looks for anything lower.

use std::sync::Mutex;

use arpack_ng_sys::{dsaupd_c, dseupd_c};
use heatwalk_store::{Array, Store};
use rayon::prelude::*;

use crate::convergence::FLOOR;
use crate::dense::checked;
use crate::solve::Approximation;
use crate::{Error, Laplacian, Request};

/// ARPACK keeps its state in static variables.
static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());

/// Above the whole spectrum, which ends at 2 or less.
const TOP: f64 = 2.5;

/// The symmetric operator, with the null space and the `found` vectors moved up by [`TOP`].
struct Deflated<'a> {
    laplacian: &'a Laplacian,
    roots: Array<f64>,
    scaled: Array<[f64; 1]>,
    /// Orthonormal vectors, one after another.
    found: Array<f64>,
}

impl Deflated<'_> {
    fn apply(&mut self, u: &[f64], out: &mut [f64]) {
        const RUN: usize = 2048;
        let (laplacian, roots) = (self.laplacian, &*self.roots);
        let mut sums = vec![0.0; laplacian.components.count];
        for (i, scaled) in self.scaled.iter_mut().enumerate() {
            *scaled = [u[i] / roots[i]];
            sums[laplacian.labels()[i] as usize] += u[i] * roots[i];
        }
        out.par_chunks_mut(RUN).enumerate().for_each(|(run, out)| {
            let first = run * RUN;
            laplacian.edges.sweep(first..first + out.len(), &self.scaled, 1, |i, _, [lx]| {
                let part = laplacian.labels()[i] as usize;
                out[i - first] =
                    lx / roots[i] + TOP * roots[i] * sums[part] / laplacian.component_mass[part];
            });
        });
        for vector in self.found.chunks(u.len()) {
            let along = TOP * vector.iter().zip(u).map(|(v, u)| v * u).sum::<f64>();
            out.iter_mut().zip(vector).for_each(|(out, v)| *out += along * v);
        }
    }

    /// Appends the `count` lowest eigenvectors to `found`. Returns their values and the restarts.
    #[allow(unsafe_code)]
    fn run(
        &mut self,
        store: &Store,
        count: usize,
        request: &Request,
    ) -> Result<(Vec<f64>, usize), Error> {
        let n = self.roots.len();
        let basis = (2 * count + 1).max(48).min(n);
        let int = |size: usize| i32::try_from(size).map_err(|_| Error::TooLargeForArpack);
        int(n * basis)?;
        let (size, nev, ncv, lworkl) =
            (int(n)?, int(count)?, int(basis)?, int(basis * (basis + 8))?);
        let mut rng = fastrand::Rng::with_seed(request.seed.wrapping_add(self.found.len() as u64));
        let mut start = store.collect((0..n).map(|_| rng.f64() - 0.5))?;
        let (mut v, mut workd) = (store.zeros::<f64>(n * basis)?, store.zeros::<f64>(3 * n)?);
        let mut workl = vec![0.0; lworkl as usize];
        let (mut iparam, mut ipntr) = ([0i32; 11], [0i32; 14]);
        // Exact shifts, the restart limit, and the standard problem.
        (iparam[0], iparam[2], iparam[6]) =
            (1, i32::try_from(request.max_iterations).unwrap_or(i32::MAX), 1);
        // Later runs inherit the error of the vectors that they deflate, hence the margin.
        let tolerance = request.tolerance * 1e-3;
        let (kind, which) = (c"I".as_ptr(), c"SA".as_ptr());
        let (mut ido, mut info) = (0, 1);
        loop {
            // SAFETY: every array has the length that ARPACK documents for `size` and `ncv`, and
            // the caller holds the lock on ARPACK's state.
            unsafe {
                dsaupd_c(
                    &mut ido,
                    kind,
                    size,
                    which,
                    nev,
                    tolerance,
                    start.as_mut_ptr(),
                    ncv,
                    v.as_mut_ptr(),
                    size,
                    iparam.as_mut_ptr(),
                    ipntr.as_mut_ptr(),
                    workd.as_mut_ptr(),
                    workl.as_mut_ptr(),
                    lworkl,
                    &mut info,
                );
            }
            if ido.abs() != 1 {
                break;
            }
            let spans = [ipntr[0], ipntr[1]].map(|at| at as usize - 1..at as usize - 1 + n);
            let [u, out] = workd.get_disjoint_mut(spans).map_err(|_| Error::Breakdown)?;
            self.apply(u, out);
        }
        let iterations = iparam[2] as usize;
        match info {
            0 => {}
            1 => return Err(Error::ArpackNotConverged { iterations }),
            _ => return Err(Error::Breakdown),
        }
        let (mut values, mut select) = (vec![0.0; count], vec![0; basis]);
        let vectors = self.found.grow(n * count)?;
        // SAFETY: as above, with the state that `dsaupd_c` left, and room for `nev` pairs.
        unsafe {
            dseupd_c(
                1,
                c"A".as_ptr(),
                select.as_mut_ptr(),
                values.as_mut_ptr(),
                vectors.as_mut_ptr(),
                size,
                0.0,
                kind,
                size,
                which,
                nev,
                tolerance,
                start.as_mut_ptr(),
                ncv,
                v.as_mut_ptr(),
                size,
                iparam.as_mut_ptr(),
                ipntr.as_mut_ptr(),
                workd.as_mut_ptr(),
                workl.as_mut_ptr(),
                lworkl,
                &mut info,
            );
        }
        if info == 0 { Ok((values, iterations)) } else { Err(Error::Breakdown) }
    }

    /// Runs until nothing is left below the wanted pairs. Returns the values of all found.
    fn exhaust(&mut self, store: &Store, request: &Request) -> Result<(Vec<f64>, usize), Error> {
        let _lock = ONE_AT_A_TIME.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
        let (mut values, mut iterations) = self.run(store, request.count, request)?;
        loop {
            let (next, more) = self.run(store, 1, request)?;
            iterations += more;
            let as_low = next[0] + (0.5 * request.tolerance * next[0]).max(FLOOR);
            let complete = values.iter().filter(|&&value| value <= as_low).count() >= request.count;
            values.extend(next);
            if complete {
                return Ok((values, iterations));
            }
        }
    }
}

pub(crate) fn arpack(
    store: &Store,
    laplacian: &Laplacian,
    request: &Request,
) -> Result<Approximation, Error> {
    let n = laplacian.mass.len();
    let roots = store.tabulate(n, |i| laplacian.mass[i].sqrt())?;
    let mut operator =
        Deflated { laplacian, roots, scaled: store.zeros(n)?, found: store.with_capacity(0)? };
    // A worker that waits inside a product may steal another solve, and then wait for a lock
    // that it holds itself. A pool of this solve's own has nothing else to steal, and the plain
    // thread that enters it steals nothing while it waits.
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(rayon::current_num_threads())
        .build()
        .map_err(|_| Error::Breakdown)?;
    let exhaust = || pool.install(|| operator.exhaust(store, request));
    let (values, iterations) =
        std::thread::scope(|scope| scope.spawn(exhaust).join()).map_err(|_| Error::Breakdown)??;

    let mut order: Vec<_> = (0..values.len()).collect();
    order.sort_by(|&a, &b| values[a].total_cmp(&values[b]));
    let sorted: Vec<_> = order.iter().map(|&j| values[j]).collect();
    let entry = |i: usize, j: usize| operator.found[order[j] * n + i] / operator.roots[i];
    Ok(Approximation { iterations, ..checked(store, laplacian, request, &sorted, entry)? })
}
