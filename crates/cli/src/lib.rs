//! The heatwalk command: diffusion maps for millions of points.
