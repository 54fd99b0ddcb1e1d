//! Neighbour search and sparse kernels for Heatwalk.
