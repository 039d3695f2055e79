//! How the inspector presents each kind of component: its place, its icon and its chief fields.

use egui_phosphor::regular as icons;
use softbox_scene::Registry;

/// From the top of the panel down, with their icons. What an entity does comes before what it is made of.
const KINDS: &[(&str, &str)] = &[
    ("door", icons::DOOR_OPEN),
    ("mover", icons::ELEVATOR),
    ("teleport", icons::SIGN_IN),
    ("pickup", icons::KEY),
    ("patrol", icons::PATH),
    ("chase", icons::EYE),
    ("player", icons::PERSON_SIMPLE_WALK),
    ("character", icons::PERSON_SIMPLE_RUN),
    ("light", icons::LIGHTBULB),
    ("camera", icons::VIDEO_CAMERA),
    ("note", icons::NOTE),
    ("measurement", icons::RULER),
    ("solid", icons::CUBE),
    ("model", icons::SHAPES),
    ("animator", icons::PERSON_SIMPLE_RUN),
    ("textured_quad", icons::IMAGE),
    ("trigger", icons::LIGHTNING),
    (Registry::TRANSFORM, icons::ARROWS_OUT_CARDINAL),
    ("body", icons::BARBELL),
    ("shadow", icons::CIRCLE_HALF),
    ("collider", icons::CUBE_TRANSPARENT),
    ("spin", icons::ARROWS_CLOCKWISE),
    ("script", icons::CODE),
    ("layer", icons::STACK),
    ("group", icons::BOUNDING_BOX),
];

/// Lower ranks come first. A user's own components follow the built-in ones.
pub(super) fn rank(key: &str) -> usize {
    KINDS.iter().position(|&(known, _)| known == key).unwrap_or(KINDS.len())
}

pub(super) fn icon(key: &str) -> &'static str {
    KINDS.get(rank(key)).map_or(icons::PUZZLE_PIECE, |&(_, icon)| icon)
}

/// The fields that come before the rest, whatever their order in the file.
pub(super) fn leading_fields(key: &str) -> &'static [&'static str] {
    match key {
        "solid" => &["shape", "size", "material", "steps", "sides", "smooth", "thickness", "cut"],
        "player" => &["view", "distance", "fov", "speed", "jump"],
        "textured_quad" => &["texture", "material", "color"],
        _ => &[],
    }
}
