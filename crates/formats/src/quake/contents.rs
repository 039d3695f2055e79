//! Which faces are drawn and which brushes stop the player, going by tool textures, flags and classes.

use super::{
    map::{Brush, Entity, Face},
    textures::Textures,
};

/// Quake 2's content flags.
mod content {
    pub const SOLID: u32 = 0x1;
    pub const WINDOW: u32 = 0x2;
    pub const LAVA: u32 = 0x8;
    pub const SLIME: u32 = 0x10;
    pub const WATER: u32 = 0x20;
    pub const MIST: u32 = 0x40;
    pub const AREAPORTAL: u32 = 0x8000;
    pub const PLAYER_CLIP: u32 = 0x1_0000;
    pub const MONSTER_CLIP: u32 = 0x2_0000;
    pub const ORIGIN: u32 = 0x100_0000;

    pub const VISIBLE: u32 = SOLID | WINDOW | LAVA | SLIME | WATER | MIST;
}

/// Quake 2's surface flags.
mod surface {
    pub const SKY: u32 = 0x4;
    pub const TRANS33: u32 = 0x10;
    pub const TRANS66: u32 = 0x20;
    pub const NODRAW: u32 = 0x80;
    pub const HINT: u32 = 0x100;
    pub const SKIP: u32 = 0x200;
}

/// What a face says about its whole brush.
#[derive(Clone, Copy, PartialEq)]
enum Contents {
    Solid,
    Passable,
}

/// A texture that instructs a map's compiler, and is never drawn.
#[derive(Clone, Copy, PartialEq)]
pub enum Tool {
    /// It hides its own face, and says nothing about the brush.
    Skip,
    /// Its brush is an obstacle.
    Clip,
    /// Its brush only marks a place or a volume.
    Marker,
}

/// Without its folders.
fn base_name(texture: &str) -> &str {
    texture.rsplit('/').next().unwrap_or_default()
}

impl Tool {
    /// `texture` is in lower case. A tool is known by its whole name, in any folder.
    pub fn named(texture: &str) -> Option<Self> {
        let name = base_name(texture);
        if name.trim_end_matches(|letter: char| letter.is_ascii_digit()) == "sky" {
            return Some(Self::Clip);
        }
        match name {
            "skip" | "null" | "nodraw" | "caulk" | "bevel" | "solidhint" | "bevelhint" | "black_hidden" => {
                Some(Self::Skip)
            }
            "clip" | "playerclip" | "player_clip" | "fullclip" | "full_clip" | "weapclip" | "clipbevel"
            | "clipbevelbrush" | "cliphull1" | "cliphull2" | "cliphull3" => Some(Self::Clip),
            "hint" | "hintskip" | "origin" | "areaportal" | "clusterportal" | "trigger" | "aaatrigger" | "noclip"
            | "monsterclip" | "clip_mon" | "botclip" | "boundingbox" | "contentempty" | "contentwater"
            | "nodrawnonsolid" | "waterskip" | "slimeskip" | "lavaskip" => Some(Self::Marker),
            _ if is_liquid(name) && name.ends_with("skip") => Some(Self::Marker),
            _ => None,
        }
    }
}

/// Quake marks a liquid with `*`, which a file's name spells as `#`. Half-Life uses `!`.
fn is_liquid(texture: &str) -> bool {
    base_name(texture).starts_with(['*', '#', '!'])
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Opacity {
    Opaque,
    TwoThirds,
    OneThird,
    Clear,
}

/// The brushes of these classes are neither drawn nor obstacles.
pub fn is_volume(entity: &Entity) -> bool {
    const CLASSES: [&str; 16] = [
        "env_bubbles",
        "func_areaportal",
        "func_bomb_target",
        "func_buyzone",
        "func_escapezone",
        "func_friction",
        "func_hostage_rescue",
        "func_killbox",
        "func_ladder",
        "func_monsterclip",
        "func_mortar_field",
        "func_tankcontrols",
        "func_traincontrols",
        "func_viscluster",
        "func_vip_safetyzone",
        "game_zone_player",
    ];
    let class = entity.class.as_str();
    class.starts_with("trigger") || CLASSES.contains(&class)
}

/// What a face's flags make of its texture.
pub fn opacity_of(face: &Face) -> Opacity {
    let is_clip = face.content_flags & (content::PLAYER_CLIP | content::MONSTER_CLIP) != 0
        && face.content_flags & content::VISIBLE == 0;
    let is_marker = face.content_flags & (content::AREAPORTAL | content::ORIGIN) != 0;
    let is_hidden = face.surface_flags & (surface::SKY | surface::NODRAW | surface::HINT | surface::SKIP) != 0;
    if is_clip || is_marker || is_hidden {
        Opacity::Clear
    } else if face.surface_flags & surface::TRANS33 != 0 {
        Opacity::OneThird
    } else if face.surface_flags & surface::TRANS66 != 0 {
        Opacity::TwoThirds
    } else {
        Opacity::Opaque
    }
}

fn contents_of(face: &Face, textures: &Textures) -> Option<Contents> {
    let flags = face.content_flags;
    if flags & (content::AREAPORTAL | content::ORIGIN) != 0 || face.surface_flags & surface::HINT != 0 {
        return Some(Contents::Passable);
    }
    if flags & (content::SOLID | content::WINDOW | content::PLAYER_CLIP) != 0 {
        return Some(Contents::Solid);
    }
    if flags & (content::LAVA | content::SLIME | content::WATER | content::MIST | content::MONSTER_CLIP) != 0 {
        return Some(Contents::Passable);
    }
    match textures.of(face).tool() {
        Some(Tool::Clip) => Some(Contents::Solid),
        Some(Tool::Marker) => Some(Contents::Passable),
        Some(Tool::Skip) | None => is_liquid(&face.texture).then_some(Contents::Passable),
    }
}

pub fn is_obstacle(entity: &Entity, brush: &Brush, textures: &Textures) -> bool {
    let class = entity.class.as_str();
    if is_volume(entity) || class.contains("illusionary") || class == "func_water" || entity.is_set("zhlt_noclip") {
        return false;
    }
    // As in Quake's compiler, the first face that says anything decides.
    brush.faces.iter().find_map(|face| contents_of(face, textures)) != Some(Contents::Passable)
}
