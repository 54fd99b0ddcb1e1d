//! The hot kernels beside this machine's memory bandwidth and peak arithmetic, on one thread and
//! on all, as Markdown.
//!
//!     cargo bench -p heatwalk --bench kernels [-- POINTS]

mod cases;
mod machine;

use std::error::Error;

use machine::Precision;

const FEWEST_POINTS: usize = 10_000;

fn main() -> Result<(), Box<dyn Error>> {
    // Cargo adds `--bench`.
    let n = match std::env::args().skip(1).find(|argument| argument != "--bench") {
        None => 1_000_000,
        Some(text) => text.parse().ok().filter(|&n| n >= FEWEST_POINTS).ok_or_else(|| {
            format!("{text} is not a number of points; give one of {FEWEST_POINTS} or more")
        })?,
    };
    let mut counts = vec![1, std::thread::available_parallelism()?.get()];
    counts.dedup();
    for threads in counts {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build()?.install(|| table(n))?;
    }
    Ok(())
}

fn table(n: usize) -> Result<(), heatwalk_store::Error> {
    // At the default size, a gigabyte: more than any cache.
    let bandwidth = machine::bandwidth(1000 * n);
    let peaks = [Precision::F32, Precision::F64].map(machine::peak);
    println!(
        "\nThreads: {}. Memory: {:.1} GB/s. Peak: {:.0} GFLOP/s in F32, {:.0} in F64.\n",
        rayon::current_num_threads(),
        bandwidth / 1e9,
        peaks[0] / 1e9,
        peaks[1] / 1e9,
    );
    println!("| Kernel | Time | GB/s | Of bandwidth | GFLOP/s | Of peak |");
    println!("|---|--:|--:|--:|--:|--:|");
    for timing in cases::all(n)? {
        let bytes = timing.bytes as f64 / timing.seconds;
        let operations = timing.operations as f64 / timing.seconds;
        println!(
            "| {} | {:.1} ms | {:.2} | {:.1}% | {:.1} | {:.1}% of {:?} |",
            timing.name,
            1e3 * timing.seconds,
            bytes / 1e9,
            100.0 * bytes / bandwidth,
            operations / 1e9,
            100.0 * operations / peaks[timing.precision as usize],
            timing.precision,
        );
    }
    Ok(())
}
