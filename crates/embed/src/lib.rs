//! Diffusion maps for millions of points.
