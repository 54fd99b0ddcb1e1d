//! Why a fit can fail, each with the way out.

use std::io;
use std::path::PathBuf;

use heatwalk_store::Bytes;

/// Why there is no model. Rows and columns are counted from 0.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum Error {
    #[error("{name} must be {expected}, not {value}")]
    InvalidOption { name: &'static str, value: String, expected: &'static str },

    #[error(
        "neighbors belongs to the local kernel and epsilon to the fixed one; give only one of them"
    )]
    TwoKernels,

    #[error(
        "the input is empty ({rows} rows, {columns} columns); give at least two points, one a row"
    )]
    Empty { rows: usize, columns: usize },

    #[error("the input has {rows} rows, and the limit is {limit}; embed a sample of them")]
    TooManyRows { rows: usize, limit: usize },

    #[error(
        "row {row}, column {column} (counted from 0) is {value}; remove that row or fill in the value"
    )]
    NotFinite { row: usize, column: usize, value: f64 },

    #[error("the input has only one point; give at least two, one a row")]
    OnePoint,

    #[error("all {rows} rows are the same point; give at least two distinct points")]
    IdenticalPoints { rows: usize },

    #[error(
        "row {row} (counted from 0) is closer to its neighbours than 1e-270 of the largest value in the data; \
         remove the rows that hold placeholder values"
    )]
    RangeTooWide { row: usize },

    #[error(
        "the weights are {rows} × {columns}; give one column with a weight for each of the {points} points"
    )]
    WeightsShape { rows: usize, columns: usize, points: usize },

    #[error(
        "the weight of row {row} (counted from 0) is {value}; weights must be finite and not negative"
    )]
    InvalidWeight { row: usize, value: f64 },

    #[error(
        "the weight of row {row} (counted from 0) is {value:e}, under {least:e} of the largest; \
         set such weights to 0, and their rows are placed by extension"
    )]
    TinyWeight { row: usize, value: f64, least: f64 },

    #[error("fewer than two distinct points have a positive weight; give more of them one")]
    TooFewWeighted,

    #[error("asked for {wanted} coordinates, but {distinct} distinct points give at most {}", distinct - 1)]
    TooManyComponents { wanted: usize, distinct: usize },

    #[error("asked for {wanted} neighbors, but {distinct} distinct points give at most {}", distinct - 1)]
    TooManyNeighbors { wanted: usize, distinct: usize },

    #[error(
        "epsilon {epsilon:e} is too small: {:.0}% of the data is cut off in small groups; \
         epsilon {works:e} works, or leave epsilon out to use the local kernel",
        100.0 * fraction
    )]
    EpsilonTooSmall { epsilon: f64, fraction: f64, works: f64 },

    #[error(
        "epsilon {epsilon:e} is too large: every weight is above 0.999, so all points look alike; \
         try epsilon {suggested:e}, or leave epsilon out to use the local kernel"
    )]
    EpsilonTooLarge { epsilon: f64, suggested: f64 },

    #[error(
        "epsilon {epsilon:e} is too large: about {entries:.0} entries a row need {needed}, and {available} is available; \
         try epsilon {suggested:e}, or leave epsilon out to use the local kernel"
    )]
    KernelTooLarge { epsilon: f64, entries: f64, needed: Bytes, available: Bytes, suggested: f64 },

    #[error(
        "no single epsilon suits this data: one that reaches its sparse parts gives about {entries:.0} entries a row; \
         leave epsilon out to use the local kernel"
    )]
    NoSingleEpsilon { entries: f64 },

    #[error(
        "{:.0}% of the data lies in separate clumps of at most {size} points, as near-copies of rows do; \
         use the local kernel with neighbors {} or more, or merge the near-copies",
        100.0 * fraction,
        4 * size
    )]
    Clumps { fraction: f64, size: usize },

    #[error(
        "the graph has {components} components (no path joins rows {} and {}, counting no weight under 1e-20 of the largest); \
         raise epsilon or neighbors, or set disconnected to join or keep",
        rows[0],
        rows[1]
    )]
    Disconnected { components: usize, rows: [u32; 2] },

    #[error("the input has {columns} columns, and the limit is {limit}; reduce them with pca")]
    TooManyColumns { columns: usize, limit: usize },

    #[error("a precomputed matrix must be square, and this one is {rows} × {columns}")]
    NotSquare { rows: usize, columns: usize },

    #[error("{what} need points, and the input is precomputed")]
    NeedsPoints { what: &'static str },

    #[error(
        "an affinity is already a kernel; leave epsilon and neighbors out, or say that it holds distances"
    )]
    AffinityKernel,

    #[error(
        "the {kind} in row {row}, column {column} (counted from 0) is {value}; it must be a number from 0 up"
    )]
    InvalidEntry { kind: &'static str, row: usize, column: usize, value: f64 },

    #[error(
        "the distance from row {row} (counted from 0) to itself is {value}, not 0; \
         if larger values mean more alike, the matrix is an affinity"
    )]
    DiagonalDistance { row: usize, value: f64 },

    #[error(
        "the distance from row {row} to row {column} (counted from 0) is 0, but {value} the other way; \
         fill in both halves of the matrix, or save it as a sparse one"
    )]
    OneSidedZero { row: usize, column: usize, value: f64 },

    #[error(
        "distances of 0 join all the rows into one point; if 0 means no link, save the matrix as a sparse one"
    )]
    ZerosForGaps,

    #[error("a sample of a sparse graph's nodes keeps few of its links; leave sample out")]
    SampledGraph,

    #[error(
        "the graph links no two points, counting no weight under 1e-20 of the largest; \
         check the matrix, or raise epsilon if it was given"
    )]
    NoEdges,

    #[error("the model was fitted to {expected} columns, and these rows have {given}")]
    ColumnCount { given: usize, expected: usize },

    #[error("the model needs the column {name:?}, and these rows have {fault} of that name")]
    UnmatchedColumn { name: String, fault: &'static str },

    #[error("{}: cannot {action}: {cause}", path.display())]
    ModelFile { action: &'static str, path: PathBuf, cause: io::Error },

    #[error("{}: this is not a Heatwalk model; `heatwalk embed --model` writes one", path.display())]
    NotAModel { path: PathBuf },

    #[error(
        "{}: the model has format version {version}, and this Heatwalk reads up to {newest}; upgrade Heatwalk",
        path.display()
    )]
    NewerModel { path: PathBuf, version: u64, newest: u64 },

    #[error("{}: the model is damaged or cut short: its {part} section fails its check; copy or fit it again", path.display())]
    DamagedModel { path: PathBuf, part: &'static str },

    #[error(transparent)]
    Solver(#[from] heatwalk_linalg::Error),

    #[error(transparent)]
    Store(#[from] heatwalk_store::Error),

    #[error("column {column} (counted from 0) is given a period twice; give it one")]
    PeriodicTwice { column: usize },

    #[error(
        "column {column} (counted from 0) is given a period, but the input has {columns} columns; name one of those"
    )]
    NoPeriodicColumn { column: usize, columns: usize },

    #[error(
        "the {metric} metric rescales rows, which has no meaning for an angle; \
         use the euclidean metric with periodic columns"
    )]
    PeriodicMetric { metric: &'static str },

    #[error(
        "the correlation of principal components depends on their arbitrary signs; \
         use the cosine metric with pca, or leave pca out"
    )]
    CorrelationAfterPca,

    #[error(
        "asked for {wanted} principal components, but {rows} rows of {columns} columns give at most {most}"
    )]
    TooManyAxes { wanted: usize, rows: usize, columns: usize, most: usize },

    #[error(
        "the {metric} metric needs at least {least} columns or principal components, not {dim}; \
         give more, or use the euclidean metric"
    )]
    TooFewColumns { metric: &'static str, dim: usize, least: usize },

    #[error(
        "row {row} (counted from 0) is all zeros, or at the mean that standardize or pca takes off, \
         so it has no cosine with any other; remove that row or use the euclidean metric"
    )]
    ZeroRow { row: usize },

    #[error(
        "row {row} (counted from 0) is constant, so it has no correlation with any other; \
         remove that row or use the euclidean metric"
    )]
    ConstantRow { row: usize },

    #[error(
        "the input holds {value:e}, and standardize and pca take magnitudes up to {limit:e}; \
         remove the rows that hold placeholder values"
    )]
    TooLargeToCentre { value: f64, limit: f64 },

    #[error(
        "row {row} (counted from 0) is too large for the scale of the training data; \
         remove that row, or give it in the same units"
    )]
    Overflow { row: usize },

    #[error("the principal components did not converge; try another seed, or leave pca out")]
    PcaNotConverged,

    #[error("the model's preprocessing is damaged; fit the model again")]
    DamagedPreparation,

    #[error("there is no row {row}; the model's rows are 0 to {}", rows - 1)]
    NoSuchRow { row: usize, rows: usize },

    #[error("the pairs have {columns} columns; give two, each of row numbers")]
    PairsShape { columns: usize },

    #[error(
        "line {line} of the pairs (counted from 0, without a header) holds {value}; \
         row numbers are whole, from 0 to {}",
        rows - 1
    )]
    InvalidPair { line: usize, value: f64, rows: usize },

    #[error(
        "the values are {rows} × {columns}; give one or more columns with a value for each of the model's {points} rows"
    )]
    ValuesShape { rows: usize, columns: usize, points: usize },

    #[error("{name} must be from 1 to {most} for this model, not {value}")]
    CountOutOfRange { name: &'static str, value: usize, most: usize },

    #[error(
        "the model's eigenvalues run from {first} to {last}, so at no time does the last coordinate fade beside the first; \
         give a time, or fit with more components"
    )]
    NoAutoTime { first: f64, last: f64 },

    #[error(
        "this needs about {needed:.0e} operations at time {time}, and the limit is {limit:.0e}; {advice}"
    )]
    TooCostly { time: f64, needed: f64, limit: f64, advice: &'static str },

    #[error(
        "asked for {wanted} {what}, but the model's {k} coordinates give only {found}; \
         ask for fewer, or fit with more components"
    )]
    TooFewCoordinates { wanted: usize, what: &'static str, k: usize, found: usize },

    #[error(
        "no coordinate of the model varies within the component of row {root}; \
         fit with more components, or fit that component alone"
    )]
    UnresolvedComponent { root: usize },

    #[error(
        "there are {values} eigenvalues for {vectors} eigenvectors; give one for each, and at least two"
    )]
    UnpairedEigenvalues { values: usize, vectors: usize },

    #[error(
        "the coordinates have {given} columns, but the model's map has {expected}; give one column for each"
    )]
    CoordinateCount { given: usize, expected: usize },
}
