//! Pictures of embeddings for Heatwalk.
