//! Advice on how a level's solids stand, and the words for it.

use crate::{Document, Key};

/// Something about an entity's place or shape that is probably not meant.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LayoutAdvice {
    /// The entity that the fix changes.
    pub key: Key,
    /// What is wrong with it.
    pub mistake: Mistake,
}

/// The kinds of [`LayoutAdvice`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mistake {
    /// A solid that stands square has corners off the grid. The fix snaps it.
    OffGrid {
        /// The cell that the fix snaps to, in metres.
        cell: f64,
    },
    /// Two solids show faces in one plane, which fight for the same pixels. The fix trims this one.
    Coplanar {
        /// The solid that keeps the space which they share.
        other: Key,
    },
    /// A cutter takes nothing from any solid. The fix puts it under the solid that it is in, or else deletes it.
    IdleCutter {
        /// A solid that it reaches into but may not carve.
        inside: Option<Key>,
    },
    /// A wall stands across a doorway that does not carve it. The fix has it do so.
    BlindDoorway {
        /// The doorway's cutter.
        cutter: Key,
    },
    /// It is wholly inside a solid, and cannot be seen. The fix stands it on top.
    Buried {
        /// The solid that hides it.
        holder: Key,
        /// How far the fix raises it, in metres.
        lift: f64,
    },
}

impl Mistake {
    /// The heading for all advice of its kind.
    pub fn title(self) -> &'static str {
        match self {
            Self::OffGrid { .. } => "Off the grid",
            Self::Coplanar { .. } => "Coplanar faces",
            Self::IdleCutter { .. } => "Cutters that cut nothing",
            Self::BlindDoorway { .. } => "Blind doorways",
            Self::Buried { .. } => "Buried",
        }
    }

    /// What its fix does, in a word.
    pub fn verb(self) -> &'static str {
        match self {
            Self::OffGrid { .. } => "Snap",
            Self::Coplanar { .. } => "Trim",
            Self::IdleCutter { inside: Some(_) } | Self::BlindDoorway { .. } => "Carve",
            Self::IdleCutter { inside: None } => "Delete",
            Self::Buried { .. } => "Raise",
        }
    }
}

impl LayoutAdvice {
    /// What is wrong, as the rest of a sentence that starts with the entity's name.
    pub fn describe(&self, document: &Document) -> String {
        match self.mistake {
            Mistake::OffGrid { .. } => "has corners off the grid".into(),
            Mistake::Coplanar { other } => {
                format!("overlaps `{}` in one plane, so their faces fight", document.path_label(other))
            }
            Mistake::IdleCutter { inside: Some(solid) } => {
                format!("cuts nothing, since `{}` is neither its parent nor its sibling", document.path_label(solid))
            }
            Mistake::IdleCutter { inside: None } => "cuts nothing".into(),
            Mistake::BlindDoorway { cutter } => format!("blocks the doorway of `{}`", document.path_label(cutter)),
            Mistake::Buried { holder, .. } => format!("is buried inside `{}`", document.path_label(holder)),
        }
    }

    /// What its fix does.
    pub fn describe_fix(&self, document: &Document) -> String {
        match self.mistake {
            Mistake::OffGrid { cell } => format!("move its corners to the nearest {cell} m"),
            Mistake::Coplanar { other } => {
                format!("take away the part of it that is in `{}`", document.path_label(other))
            }
            Mistake::IdleCutter { inside: Some(solid) } => format!("put it under `{}`", document.path_label(solid)),
            Mistake::IdleCutter { inside: None } => "delete it".into(),
            Mistake::BlindDoorway { cutter } => {
                format!("give it one of the `cut_sets` of `{}`", document.path_label(cutter))
            }
            Mistake::Buried { holder, .. } => format!("stand it on top of `{}`", document.path_label(holder)),
        }
    }
}
