use glam::Vec3;
use softbox::{
    assets::Loader,
    document::Session,
    scene::{AssetPath, Materials, NormalFormat},
};

use super::*;
use crate::cli::softbox;

/// `a.toml` is a box of a material with these keys.
fn box_of(keys: &str) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, pixels) in [
        ("Wall_Albedo", &[0xff0000ff][..]),
        ("wall_normalDX", &[0x8040ffff]),
        ("wall_roughness", &[0x101010ff, 0x202020ff]),
        ("wall_metallic", &[0x303030ff]),
        ("floor_color", &[0x00ff00ff]),
        ("floor_orm", &[0x405060ff]),
    ] {
        write_png(&folder.path().join(format!("t/{name}.png")), pixels.len() as u32, pixels);
    }
    write(folder.path(), "a.toml", format!("[materials.m]\n{keys}\n\n[[entity]]\nsolid.material = 'm'\n"));
    folder
}

fn painted(keys: &str) -> Material {
    material_in(&box_of(keys).path().join("a.toml"))
}

#[test]
fn grey_maps_are_packed_and_a_metallic_one_needs_no_factor() {
    let plain = painted("");
    assert!(plain.roughness == 1.0 && plain.metallic == 0.0 && plain.maps.is_none());
    for (keys, metallic, expected) in [
        ("roughness_map = 't/wall_roughness.png'", 0.0, &[0xff10ff, 0xff20ff][..]),
        ("roughness_map = 't/wall_roughness.png'\nmetallic_map = 't/wall_metallic.png'", 1.0, &[0xff1030, 0xff2030]),
        ("orm_map = 't/floor_orm.png'\nmetallic = 0.5", 0.5, &[0x405060]),
        ("orm_map = 't/floor_orm.png'\nocclusion_map = 't/wall_metallic.png'", 1.0, &[0x305060]),
    ] {
        let material = painted(keys);
        assert_eq!(material.metallic, metallic);
        let maps = material.maps.unwrap();
        assert_eq!(texels(&maps.metallic_roughness), expected);
        assert_eq!(maps.occlusion.is_some(), keys.contains("orm"));
    }
}

#[test]
fn emission_is_multiplied_by_its_map_or_else_by_the_texture() {
    let released = painted("texture = 't/Wall_Albedo.png'\nemissive = '#ff0'");
    assert_eq!(released.emissive, Vec3::new(1.0, 1.0, 0.0));
    assert_eq!(texels(&released.maps.unwrap().emissive), [0xff0000]);
    let mapped = painted("texture = 't/Wall_Albedo.png'\nemissive_map = 't/floor_color.png'\nemissive_strength = 3");
    assert_eq!(mapped.emissive, Vec3::splat(3.0));
    assert_eq!(texels(&mapped.maps.unwrap().emissive), [0x00ff00]);
}

#[test]
fn a_map_is_reloaded_collected_and_missed_also_through_a_prefab() {
    let folder = box_of("normal_map = 't/wall_normalDX.png'\nnormal_format = 'DirectX'");
    let file = folder.path().join("t/wall_normalDX.png");
    let mut document = open(&folder.path().join("a.toml"));
    let normals = |document: &Document| texels(&first_surface(document).0.maps.unwrap().normal);
    assert_eq!(normals(&document), [0x80bfff]);
    write_png(&file, 1, &[0x8000ffff]);
    let watched = document.asset_files().find(|file| file.ends_with("wall_normalDX.png")).unwrap().clone();
    document.file_changed(&watched);
    document.load_assets(&Loader::default());
    scene::run_without_drawing(&mut document.world);
    assert_eq!(normals(&document), [0x80ffff]);

    write(folder.path(), "level.toml", "[[entity]]\nmodel.path = 'a.toml'\n");
    assert_eq!(softbox(folder.path(), "convert level.toml send/level.toml --collect").0, 0);
    std::fs::remove_file(file).unwrap();
    assert_eq!(softbox(folder.path(), "convert send/level.toml b.glb").0, 0);
    assert_eq!(normals(&open(&folder.path().join("b.glb"))), [0x80ffff]);
    for scene in ["a.toml", "level.toml"] {
        let found = problems(&open(&folder.path().join(scene)));
        assert!(found.len() == 1 && found[0].contains("wall_normalDX.png"), "{found:?}");
    }
}

#[test]
fn choosing_a_texture_brings_its_maps_in_one_step() {
    let folder = box_of("emissive_map = 't/floor_color.png'");
    let mut session = Session::new(open(&folder.path().join("a.toml")));
    let before = session.document.text();
    let choose = |session: &mut Session, texture: &str| {
        let current = |session: &Session| session.document.world.resource::<Materials>().find(None, "m").unwrap();
        session.set_material("m", scene::Material { texture: AssetPath::new(texture), ..current(session) }).unwrap();
        let material = current(session);
        (material.maps().map(AssetPath::as_str).collect::<Vec<_>>().join(" "), material.normal_format)
    };
    let of_wall = "t/wall_normalDX.png t/wall_roughness.png t/wall_metallic.png t/floor_color.png";
    assert_eq!(choose(&mut session, "t/Wall_Albedo.png"), (of_wall.into(), NormalFormat::Directx));
    let of_floor = "t/floor_orm.png t/floor_color.png";
    assert_eq!(choose(&mut session, "t/floor_color.png"), (of_floor.into(), NormalFormat::Opengl));
    session.undo();
    session.undo();
    assert_eq!(session.document.text(), before);
}
