//! The render scene: everything that can be drawn, kept between frames and shared by all views.

pub mod bvh;
pub mod facet;
pub mod instance_bvh;
pub mod light;
pub mod map_set;
pub mod material;
pub mod mesh;
pub mod model;
pub mod model_instance;
pub mod packet;
pub mod quad;
pub mod render_scene;
pub mod texel_store;
pub mod texture;
pub mod texture_list;
pub mod texture_recipe;
