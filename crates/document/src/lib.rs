//! The open scene and every change to it. Nothing here knows of egui.
//!
//! A [`Document`] keeps a world in step with a scene's text, and a [`Session`] edits it. An edit changes only the
//! values that it touches, and undo restores the bytes.
//!
//! ```
//! use softbox_assets::{Folder, Loader, SceneSource};
//! use softbox_document::{Document, Session};
//!
//! let text = "[[entity]] # by the gate\nname = \"Crate\"\nsolid = {}\n";
//! let source = SceneSource::from_text("yard.toml", Folder::Demo, text.into());
//! let mut session = Session::new(Document::load(source, Default::default(), Default::default(), &Loader::default()));
//!
//! let key = session.document.find("Crate").unwrap();
//! session.rename(key, "Barrel")?;
//! assert_eq!(session.document.text(), text.replace("Crate", "Barrel"));
//! session.undo();
//! assert_eq!(session.document.text(), text);
//! # anyhow::Ok(())
//! ```

mod casting;
mod clipboard;
mod collecting;
mod components;
mod document;
mod export_nodes;
mod exporting;
mod findings;
mod guarding;
mod hiding;
mod history;
mod importing;
mod instances;
mod links;
mod live;
mod loading;
mod map_textures;
mod moving;
mod omissions;
mod organising;
mod own_edits;
mod packing;
mod path_pattern;
mod pins;
mod placing;
mod play_edits;
mod prefabs;
mod problems;
mod references;
mod reloading;
mod rooms;
mod saving;
mod script_files;
mod selection;
mod session;
mod snapshot;
mod solid_edits;
mod surfaces;
mod transaction;
mod units;
mod unpacking;
mod used_files;
mod values;
mod wiring;

pub use clipboard::ring_moves;
pub use document::{Change, Document, Key, Position};
pub use exporting::{Consent, Export, ExportOptions, ExportReport};
pub use hiding::InView;
pub use history::{History, ReplacedEdits};
pub use moving::{Grab, MirrorPlane, Motion, Pivot, snap, snap_point};
pub use organising::{Backdrop, Destination, EntityKind, Landing, Landmark, Landmarks, NeedsShear, TargetLink};
pub use own_edits::SceneEdit;
pub use placing::{NewEntity, Spot};
pub use play_edits::PlayEdits;
pub use problems::{LayoutAdvice, LayoutSurvey, Mistake, SceneDiagnostic};
pub use rooms::Plan;
pub use saving::ChangedOnDisk;
pub use selection::{PickedPart, Selection};
pub use session::Session;
pub use snapshot::Snapshot;
pub use softbox_assets::entities::{Inherited, NameIndex};
pub use solid_edits::{Bevel, Deformation, Merged, PlacedSolid, SAME_PLACE, Side, SolidEdge};
pub use surfaces::{
    Brush, FaceGrouping, FaceKey, PaintTarget, Surface, TextureAxes, TextureEdit, TexturePlacement, TextureSide,
};
pub use used_files::OutsideFiles;
