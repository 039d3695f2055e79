//! One test program, since each takes long to link. Those marked `ignore` need what `.ci/run` provides.

mod bad_input;
mod cli;
mod collecting;
mod columns;
mod common;
mod editing;
mod editor;
mod exchange;
mod geometry;
mod gltf;
mod layers;
mod limits;
mod look;
mod manual;
mod outputs;
mod pictures;
mod pipeline;
mod play;
mod prefabs;
mod quake;
mod saving;
mod scene_file;
mod scripts;
mod shadows;
mod solids;
mod window;
