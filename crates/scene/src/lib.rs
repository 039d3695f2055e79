//! What a scene is made of, as bevy_ecs components, and the systems that turn it into pictures.

mod animation;
mod asset_store;
mod blending;
mod camera;
mod changes;
mod environment;
mod extraction;
mod field;
mod framing;
mod gameplay;
mod identity;
mod light;
mod limits;
mod material;
mod model;
mod photograph;
mod pixel_report;
mod pose;
mod prefab;
mod quad;
mod registry;
mod schedule;
mod screen;
mod shadow;
mod solid;
mod solid_cache;
mod solid_mesh;
mod transform;
mod view_hiding;
mod viewport;
mod visibility_reason;
mod world_copy;

pub use animation::{
    Animator, BoundClip, ClipFault, ClipSet, DrawingLag, Joint, ModelNode, NodePlace, Playback, Poser, SceneTime,
    joints_of,
};
pub use asset_store::{Asset, AssetStore, ModelAsset};
pub use bevy_ecs::name::Name;
pub use blending::Blend;
pub use camera::{Camera, FRAMING_DIRECTION, Projection, default_lens, framing, scaled_length};
pub use changes::Changes;
pub use environment::{Environment, Fog, Panorama, Sun};
pub use extraction::{
    ExtractedScene, Isolation, Posed, bounds_of, entity_of, extracted_for_editing, files_of, ghosts, is_culled,
    is_solid, model_of, object_ids, posed_shapes_of, rough_bounds_of, shapes_of,
};
pub use field::{
    AssetKind, AssetPath, Color, FieldType, LARGEST_NUMBER, Limits, MaterialName, NameOrIndex, Number, NumberType,
    OneForAll, OnlyFor, Unit, UnsupportedField, WhenSet, Whole, assign, check_component_type, is_option, is_vector,
    key_of, part_count, part_mut, starting_value,
};
pub use framing::close_framing;
pub use gameplay::{
    Body, BodyKind, Catch, Character, Chase, Collider, ColliderShape, Door, Hinge, InPlay, Mover, Patrol, Pickup,
    Player, PlayerView, Removed, Script, ScriptFolder, Spin, Start, Teleport, Trigger,
};
pub use identity::*;
pub use light::{Light, LightKind};
pub use limits::{MAX_ENTITIES, MAX_PLACED_TRIANGLES, MAX_TRIANGLES, OverBudget};
pub use material::{Material, Materials, NormalFormat, PrefabMaterials};
pub use model::{Model, ModelPiece};
pub use photograph::{USUAL_SAMPLES, develop, make_plan, photograph};
pub use pixel_report::{entry_text, pixel_report};
pub use pose::{Pose, TimedPose};
pub use prefab::{Prefab, PrefabEntity};
pub use quad::{AlphaMode, TexturedQuad};
pub use registry::{ComponentKind, Registry, SharedRegistry, with_app};
pub use schedule::{Frame, FrameSet, Timings, new_world, run_frame, run_without_drawing, update_transforms};
pub use screen::Screen;
pub use shadow::Shadow;
pub use solid::{FaceStyle, Solid, SolidShape, TextureLock};
pub use solid_cache::{BuiltSolid, SharedShape, Solids};
pub use solid_mesh::{FaceRef, FaceRefs};
pub use transform::{Transform, WorldTransform, tidy};
pub use view_hiding::{HiddenInView, Unseen, is_out_of_view};
pub use viewport::{EdgePick, Eye, Rendering, Viewport, all_but, pick, pick_by_edges, probe};
pub use visibility_reason::{VisibilityReason, visibility_reasons};
pub use world_copy::{ComponentCopier, PendingEntity, Spawner, copy_world, twin_of};
