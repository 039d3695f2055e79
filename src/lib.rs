//! A 3D sandbox that needs no GPU. Each module uses only those before it; `ARCHITECTURE.md` is the map.
#![deny(unsafe_code)]

pub mod geometry;

pub mod raster;

pub mod scene;

pub mod formats;

pub mod assets;

pub mod edit;

pub mod play;

pub mod window;

pub mod editor;

pub mod cli;
