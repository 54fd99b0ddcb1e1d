//! Sparse graph Laplacians and their eigensolvers for Heatwalk.
