use super::*;
use crate::{exchange::export, obj::square};

#[test]
fn only_a_material_that_asks_for_highlights_is_shiny() {
    for (statements, roughness, metallic) in [
        ("Kd 1 1 1", 1.0, 0.0),
        ("Ns 1000", 1.0, 0.0),
        ("Ns 1000\nKs 0 0 0", 1.0, 0.0),
        ("Ns 1000\nKs 1 1 1\nillum 1", 1.0, 0.0),
        ("Ns 1000\nKs 0.125 0.125 0.125", 0.75, 0.0),
        ("Ns 250\nKs 0.5 0.5 0.5\nillum 3", 0.5, 0.0),
        ("Ns 250\nKs 0.5 0.5 0.5\nPr 0.25\nPm 1", 0.25, 1.0),
    ] {
        let folder = square(statements, &[]);
        let source = folder.path().join("a.obj");
        for material in [material_in(&source), material_in(&export(&source, "b.obj"))] {
            assert_eq!([material.roughness, material.metallic], [roughness, metallic], "{statements}");
        }
    }
}

#[test]
fn maps_of_roughness_and_metal_are_packed_with_their_options() {
    let images: &[(&str, &[u32])] = &[("a.png", &[0x000000ff, 0xffffffff]), ("red.png", &[0xff0000ff])];
    for (statements, metallic, expected) in [
        ("map_Pr a.png", 0.0, [0xff00ff, 0xffffff]),
        ("map_Pr a.png\nmap_Pm -o 0.5 0 a.png", 1.0, [0xff00ff, 0xffff00]),
        ("map_Pr -mm 0.2 0 a.png\nPm 0.5\nmap_Pm -imfchan g red.png", 0.5, [0xff3300; 2]),
        ("map_Ns a.png", 0.0, [0xff00ff, 0xffffff]),
        ("Ks 1 1 1\nNs 1000\nmap_Ns a.png", 0.0, [0xffffff, 0xff00ff]),
    ] {
        let folder = square(statements, images);
        let source = folder.path().join("a.obj");
        for material in [material_in(&source), material_in(&export(&source, "b.obj"))] {
            assert_eq!([material.roughness, material.metallic], [1.0, metallic], "{statements}");
            assert_eq!(texels(&material.maps.unwrap().metallic_roughness), expected, "{statements}");
        }
    }
}

#[test]
fn a_bump_map_is_of_normals_or_of_heights() {
    let ridge = [0x000000ff, 0x808080ff, 0xffffffff, 0x808080ff];
    let images: &[(&str, &[u32])] = &[("n.png", &[0x9070f0ff]), ("ridge.png", &ridge)];
    for (statements, expected) in [
        ("map_Bump -bm 0.5 n.png", &[0x9070f0][..]),
        ("bump ridge.png\nnorm -bm 0.5 -s 2 2 n.png", &[0x9070f0]),
        ("bump -bm 0.5 ridge.png", &[0x8080ff, 0x7d80ff, 0x8080ff, 0x8280ff]),
    ] {
        let folder = square(statements, images);
        let source = folder.path().join("a.obj");
        for material in [material_in(&source), material_in(&export(&source, "b.obj"))] {
            assert_eq!(material.normal_scale, 0.5);
            assert_eq!(texels(&material.maps.unwrap().normal), expected, "{statements}");
        }
    }
}
