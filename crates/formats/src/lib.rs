//! Reading and writing users' files for Heatwalk.
