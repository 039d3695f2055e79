use glam::DVec3;
use softbox::{document::Motion, render::Picture};

use crate::common::*;

fn sunlit(direction: &str, entities: &[String]) -> String {
    let environment = format!(
        "[environment]\nshading = \"simple\"\nbackground = \"#00f\"\nambient = \"#404040\"\nsun = {{ direction = {direction}, color = \"#fff\" }}\n"
    );
    entities.iter().fold(environment, |text, entity| format!("{text}[[entity]]\n{entity}\n"))
}

fn slab(height: f64, half: f64, more: &str) -> String {
    let side = half * 2.0;
    format!(
        "textured_quad = {{ corner = [-{half}, {height}, -{half}], across = [{side}, 0, 0], down = [0, 0, {side}]{more} }}"
    )
}

fn shades(picture: &Picture) -> Vec<u32> {
    let mut shades = picture.pixels().to_vec();
    shades.sort_unstable();
    shades.dedup();
    shades
}

const FROM_BELOW_THE_ROOF: [[f64; 3]; 2] = [[0.0, 3.0, 0.0], [0.0; 3]];

#[test]
fn an_open_floor_has_no_acne_at_any_angle_of_the_sun() {
    for direction in ["[0, -1, 0]", "[-0.45, -0.8, -0.3]", "[1, -0.3, 0.4]", "[0.2, -0.05, -1]"] {
        let mut scene = document(&sunlit(direction, &[slab(0.0, 900.0, "")]));
        assert_eq!(
            shades(&picture(&mut scene, [[3.0, 1.7, 5.0], [0.0, -1.2, 2.0]], [400, 300])).len(),
            1,
            "{direction}"
        );
    }
}

/// A room of quads with no thickness, from its middle.
fn in_closed_room(sun: &str, target: [f64; 3]) -> Picture {
    let wall = "textured_quad = { corner = [-2, 3, -2], across = [4, 0, 0], down = [0, -3, 0] }";
    let walls = (0..4).map(|turn| format!("transform.rotate = [0, {}, 0]\n{wall}", turn * 90));
    let room: Vec<_> = walls.chain([slab(0.0, 30.0, ""), slab(3.0, 2.0, "")]).collect();
    picture(&mut document(&sunlit(sun, &room)), [[0.0, 1.5, 0.0], target], [400, 300])
}

const CORNERS: [[f64; 3]; 4] = [[2.0, 0.0, 2.0], [2.0, 0.0, 0.0], [-2.0, 3.0, -2.0], [-2.0, 0.0, 2.0]];

#[test]
fn no_light_leaks_into_a_room_with_thin_walls() {
    for sun in ["[-0.45, -0.8, -0.3]", "[-0.6, -0.3, -0.8]"] {
        for target in CORNERS {
            assert_eq!(shades(&in_closed_room(sun, target)), [0x404040], "{sun} toward {target:?}");
        }
    }
}

/// The sun cannot see such a wall, so the soft edge of the roof's shadow straddles it. `docs/renderer.md` says so.
#[test]
fn beside_a_thin_wall_that_is_edge_on_to_the_sun_only_the_soft_edge_gets_in() {
    for target in CORNERS {
        let picture = in_closed_room("[-1, -0.5, 0]", target);
        let is_lit = |x: u32, y: u32| picture.pixel(x, y) != 0x404040;
        let is_deep_in_light = |(x, y): (u32, u32)| (0..16).all(|i| is_lit(x + i % 4, y + i / 4));
        assert!(!(0..397).flat_map(|x| (0..297).map(move |y| (x, y))).any(is_deep_in_light), "{target:?}");
    }
}

#[test]
fn an_edge_is_soft_and_stays_sharp_near_the_camera_in_a_large_scene() {
    let mut scene = document(&sunlit("[0, -1, 0]", &[slab(0.0, 2000.0, ""), slab(5.0, 1.0, "")]));
    let picture = picture(&mut scene, FROM_BELOW_THE_ROOF, [400, 400]);
    let penumbra = (200..400).filter(|&x| ![0x404040, 0xffffff].contains(&picture.pixel(x, 200))).count();
    // A pixel is 8.7 mm here, and the edge is 115 pixels out.
    assert!((3..14).contains(&penumbra), "{penumbra}");
    assert_eq!([picture.pixel(305, 200), picture.pixel(325, 200)], [0x404040, 0xffffff]);
}

#[test]
fn backs_cast_shadows_and_blended_faces_do_not() {
    let under = |more: &str| {
        picture(
            &mut document(&sunlit("[0, -1, 0]", &[slab(0.0, 9.0, ""), slab(5.0, 1.0, more)])),
            FROM_BELOW_THE_ROOF,
            [9, 9],
        )
        .pixel(4, 4)
    };
    assert_eq!(under(", two_sided = false }\ntransform = { scale = [1, -1, 1], translate = [0, 10, 0]"), 0x404040);
    assert_eq!(under(", color = \"#ffffff80\""), 0xffffff);
}

#[test]
fn a_shadow_follows_its_caster_within_the_frame() {
    let mut session =
        session(&sunlit("[-0.1, -1, 0]", &[slab(0.0, 40.0, ""), format!("name = \"roof\"\n{}", slab(5.0, 1.0, ""))]));
    let before = picture(&mut session.document, FROM_BELOW_THE_ROOF, [300, 300]);
    select(&mut session, &["roof"]);
    session.release(&session.grab(), Motion::Move(DVec3::X * 1.5)).unwrap();
    let after = picture(&mut session.document, FROM_BELOW_THE_ROOF, [300, 300]);
    assert_ne!(before, after);
    assert_eq!(after, picture(&mut document(&session.document.text()), FROM_BELOW_THE_ROOF, [300, 300]));
}

#[test]
fn past_the_budget_for_their_shadows_lights_still_cast_them() {
    let light =
        |x: u32| format!("[[entity]]\ntransform.translate = [{x}, 8, 0]\nlight = {{ shadows = true, range = 12 }}\n");
    for count in [1, 400, 2000] {
        let lights: String = (0..count).map(|index| light(index * 100)).collect();
        let mut scene = document(&format!(
            "[environment]\nambient = \"#000\"\nsun.color = \"#000\"\n[[entity]]\n{}\n[[entity]]\n{}\n{lights}",
            slab(0.0, 9.0, ""),
            slab(4.0, 0.5, ""),
        ));
        // The shadow's edge is 23 pixels from the middle.
        let picture = picture(&mut scene, FROM_BELOW_THE_ROOF, [80, 80]);
        assert_eq!(picture.pixel(54, 40), 0, "with {count} lights");
        assert_ne!(picture.pixel(72, 40), 0, "with {count} lights");
    }
}
