//! Edits, without any interface.

use glam::{DMat3, DVec3};
use proptest::prelude::*;
use softbox::{
    assets::Loader,
    document::{Brush, Destination, Motion, NeedsShear, NewEntity, Session, Side, Spot},
    geometry::Plane,
    scene::{AssetPath, Color, Environment, Fog, Id, Name, Solid, SolidShape, Transform, WorldTransform},
};

use crate::common::*;

pub const SCENE: &str = r##"# A hand-written scene.
format = 1
unknown = { kept = true }

# The wall comes first.
[[entity]]
name = "Wall"   # load-bearing
transform = { translate = [0.50,  0, -4], rotate = [0, 30, 0] }
textured_quad = { texture = "textures/brick.png", across = [4, 0, 0] }

[[entity]]
name = "Crate"
parent = "Wall"
model.path = "models/crate.glb"
[entity.transform]
translate = [0, 0, 3] # in front
scale = 2

[environment]
background = "#234"

[[entity]]
name = "Stretched"
transform = { scale = [3, 1, 1] }

[[entity]]
name = "Child"
parent = "Stretched"
textured_quad = {}
properties = { hp = 3 }"##;

const ORIGIN: Spot = Spot { point: DVec3::ZERO, normal: DVec3::Y };

fn apply(session: &mut Session, motion: Motion) {
    session.release(&session.grab(), motion).unwrap();
}

fn turn(degrees: f64) -> Motion {
    Motion::Turn { pivot: DVec3::ZERO, axis: DVec3::Y, grabbed: DVec3::X, degrees }
}

fn stretch(factor: f64, step: Option<f64>) -> Motion {
    Motion::Scale { pivot: DVec3::ZERO, axes: DMat3::IDENTITY, factors: DVec3::splat(factor), step }
}

fn random_edit(session: &mut Session, random: &mut fastrand::Rng) -> anyhow::Result<()> {
    let keys: Vec<_> = session.document.entities().map(|(key, _)| key).collect();
    let Some(other) = random.choice(keys.iter().copied()) else { return session.create(NewEntity::Wall, ORIGIN) };
    session.select((0..random.usize(1..3)).filter_map(|_| random.choice(keys.iter().copied())).collect());
    let (amount, registry) = (f64::from(random.i8(..)) / 10.0, session.document.registry().clone());
    let kind = &registry.kinds()[random.usize(1..registry.kinds().len())];
    let (axis, face) = (random.usize(..3), random.usize(..5));
    match random.u8(0..29) {
        19 => {
            let shape = [SolidShape::Box, SolidShape::Stairs, SolidShape::Cylinder][axis];
            let solid = Solid { shape, size: DVec3::new(3.0, 2.0, 2.5), cut: random.bool(), ..Solid::default() };
            session.add_solid(
                &solid,
                &glam::DAffine3::from_translation(DVec3::X * amount / 9.0),
                random.bool().then_some(other),
            )
        }
        20 => session.push_side(other, Side { face: Some(face), way: DVec3::AXES[axis] }, amount / 5.0),
        21 => session.extrude_face(other, face, amount),
        22 => {
            let placed = session.document.placed_solid(other).ok_or(anyhow::anyhow!("it is not a solid"))?;
            let held = match random.bool() {
                true => session.hold_corners(&placed.corners[axis..=axis]),
                false => session.hold_side(other, placed.sides()[axis])?,
            };
            session.deform(&held, DVec3::AXES[axis] * amount / 5.0)
        }
        23 => session.slice(Plane::through(DVec3::Y, DVec3::new(amount, 1.0, 2.0))).map(drop),
        24 => session.hollow(0.25),
        25 => session.mirror(axis),
        26 => session.paint_face(other, face, &mut Brush { material: "red".into(), alignment: None }),
        27 => session
            .material_with(AssetPath::new("textures/roof.png"))
            .and_then(|name| session.paint_whole(&[other], &name)),
        28 => {
            let outcome = session.try_out(|session| session.duplicate());
            if random.bool() && keys.len() < 40 {
                session.keep_preview()
            } else {
                session.discard_preview()
            }
            outcome
        }
        0 => session.release(&session.grab(), Motion::Move(DVec3::new(amount, 0.1, 0.0))),
        1 => session.release(&session.grab(), turn(amount * 20.0)),
        2 => session.release(&session.grab(), stretch(amount / 6.0, Some(0.5))),
        3 => session.create(NewEntity::Model(AssetPath::new("models/bench.glb")), ORIGIN),
        4 if keys.len() < 40 => session.duplicate(),
        5 => session.delete(),
        6 => session.rename(other, random.choice(["Wall", "Crate", "", "a \"b\"\n[[entity]]", "Stretched"]).unwrap()),
        7 => session.reparent(Destination::Into(Some(other)), random.bool()),
        8 => session.reparent(if random.bool() { Destination::Before(other) } else { Destination::After(other) }, true),
        9 => session.group(true),
        10 => session.set_flag("Hide", &[other], random.choice(["hidden", "locked"]).unwrap(), random.bool()),
        11 if keys.len() < 40 => session.paste(&session.copy()),
        // With their defaults these two name nothing, which is a problem.
        12 if !["model", "teleport"].contains(&kind.key) => session.add_component(kind),
        13 => session.set_key("Remove", &[kind.key], None),
        14 => session.set_key("Set", &["properties", "odd key"], Some(amount.into())),
        15 => {
            let fog = random.bool().then_some(Fog {
                color: Some(Color::rgb(random.u32(..1 << 24))),
                start: amount,
                end: 50.0,
            });
            session.set_environment(&Environment { fog, ..session.document.world.resource::<Environment>().clone() })
        }
        16 => session.drop_to_floor(0.0),
        17 => {
            session.replace_text("Reload", SCENE);
            Ok(())
        }
        _ => {
            let done = random.usize(session.history().done().saturating_sub(3)..=session.history().labels().len());
            session.go_to(done);
            Ok(())
        }
    }
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn long_runs_of_edits_undo_redo_and_reopen_exactly(seed: u64, is_crlf: bool) {
        let (folder, mut random) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(seed));
        softbox::assets::Folder::write_demo_beside(&folder.path().join("a.toml")).unwrap();
        let original = if is_crlf { SCENE.replace('\n', "\r\n") } else { SCENE.to_owned() };
        let file = write(folder.path(), "a-assets/scene.toml", &original);
        let mut session = Session::new(open(&file));
        for _ in 0..150 {
            let before = session.document.text();
            if random_edit(&mut session, &mut random).is_err() {
                prop_assert_eq!(session.document.text(), before);
            }
        }
        let (last, steps) = (session.document.text(), session.history().done());
        prop_assert!(steps > 30);
        session.go_to(0);
        session.save(false).unwrap();
        prop_assert_eq!(std::fs::read_to_string(&file).unwrap(), original);
        session.go_to(steps);
        session.save(false).unwrap();
        prop_assert_eq!(std::fs::read_to_string(&file).unwrap(), last);

        session.document.load_assets(&Loader::default());
        let mut documents = [session.document, open(&file)];
        let [edited, reopened] = documents.each_mut().map(|document| {
            let picture = picture(document, [[6.0, 5.0, 12.0], [0.0; 3]], [160, 120]);
            let entities = document.entities().map(|(key, _)| (document.label(key), *document.get::<WorldTransform>(key).unwrap()));
            (entities.collect::<Vec<_>>(), problems(document), picture)
        });
        // The edits add any component to any entity.
        let unexpected = edited.1.iter().filter(|problem| !problem.contains("an animator needs a `model`"));
        prop_assert_eq!(unexpected.count(), 1, "only the unknown key is a problem: {:?}", edited.1);
        prop_assert_eq!(edited, reopened);
    }
}

#[test]
fn an_edit_changes_only_the_value_that_it_touched() {
    let mut session = session(SCENE);
    select(&mut session, &["Wall"]);
    apply(&mut session, Motion::Move(DVec3::Y * (0.3 - 0.2)));
    assert_eq!(session.document.text(), SCENE.replace("[0.50,  0, -4]", "[0.50,  0.1, -4]"));
    session.undo();
    select(&mut session, &["Crate"]);
    apply(
        &mut session,
        Motion::Scale {
            pivot: world(&self::session(SCENE), "Crate").translation,
            axes: DMat3::IDENTITY,
            factors: DVec3::splat(1.5),
            step: None,
        },
    );
    assert_eq!(session.document.text(), SCENE.replace("scale = 2", "scale = 3"));
}

#[test]
fn a_rotated_child_of_a_stretched_parent_follows_the_pointer_and_keeps_its_scale() {
    let mut session = session(SCENE);
    select(&mut session, &["Child"]);
    apply(&mut session, turn(45.0));
    assert!(
        world(&session, "Child").matrix3.x_axis.normalize().abs_diff_eq(DVec3::new(1.0, 0.0, -1.0).normalize(), 1e-6)
    );
    assert_eq!(transform(&session, "Child").scale, DVec3::ONE);
}

#[test]
fn turning_keeps_the_angles_near_what_was_typed() {
    let mut session = session("[[entity]]\nname = \"a\"\ntransform.rotate = [91, 450, 0]");
    select(&mut session, &["a"]);
    apply(&mut session, turn(15.0));
    assert_eq!(transform(&session, "a").rotate, DVec3::new(91.0, 465.0, 0.0));
}

#[test]
fn snapped_scaling_adds_steps_and_recovers_from_zero() {
    let mut session = session("[[entity]]\nname = \"a\"");
    select(&mut session, &["a"]);
    let scales = [1.4, 1.3, 1.3, 0.0, 2.0].map(|factor| {
        apply(&mut session, stretch(factor, Some(0.5)));
        transform(&session, "a").scale.x
    });
    assert_eq!(scales, [1.5, 2.0, 2.5, 0.0, 1.0]);
}

#[test]
fn reparenting_keeps_the_place_in_the_world_or_says_that_it_cannot() {
    let mut session = session(SCENE);
    let before = world(&session, "Crate");
    select(&mut session, &["Crate"]);
    session.reparent(Destination::Into(None), false).unwrap();
    assert!(world(&session, "Crate").abs_diff_eq(before, 1e-5));

    let (text, stretched) = (session.document.text(), Destination::Into(Some(key(&session, "Stretched"))));
    assert!(session.reparent(stretched, false).unwrap_err().is::<NeedsShear>());
    assert_eq!(session.document.text(), text);
    session.reparent(stretched, true).unwrap();
    assert!(world(&session, "Crate").translation.abs_diff_eq(before.translation, 1e-5));

    select(&mut session, &["Stretched"]);
    let error = session.reparent(Destination::Into(Some(key(&session, "Child"))), true).unwrap_err();
    assert_eq!(error.to_string(), "an entity cannot go under itself");
}

#[test]
fn renaming_and_duplicating_never_break_a_parent() {
    let mut session = session(SCENE);
    let (wall, cargo) = (key(&session, "Wall"), key(&session, "Crate"));
    session.rename(key(&session, "Child"), "Wall").unwrap();
    assert_eq!(session.document.parent(cargo), Some(wall));
    session.undo();
    session.rename(wall, "Screen").unwrap();
    assert_eq!(session.document.parent(cargo), Some(wall));
    session.undo();
    select(&mut session, &["Wall"]);
    session.duplicate().unwrap();
    assert_eq!(session.document.parent(cargo), Some(wall));
    assert_eq!(session.document.parent(session.document.last_key()), Some(key(&session, "Wall 2")));
    assert_eq!(session.history().done(), 1);
}

#[test]
fn an_edit_to_many_entities_changes_only_the_part_that_was_edited() {
    let mut session = session(SCENE);
    select(&mut session, &["Wall", "Crate"]);
    let (registry, before) = (session.document.registry().clone(), transform(&session, "Crate"));
    session
        .edit_component(&registry.kinds()[0], &before, &Transform { translate: before.translate.with_y(7.0), ..before })
        .unwrap();
    assert_eq!(
        [transform(&session, "Wall").translate, transform(&session, "Crate").translate],
        [[0.5, 7.0, -4.0], [0.0, 7.0, 3.0]].map(DVec3::from)
    );
}

#[test]
fn dropping_rests_an_entity_on_what_is_below() {
    let crates = [("low", 0.25), ("high", 6.0)].map(|(name, y)| {
        format!("[[entity]]\nname = \"{name}\"\ntransform.translate = [0, {y}, 0]\nmodel.path = \"models/crate.glb\"\n")
    });
    let mut session = session(&crates.concat());
    for (name, height) in [("high", 1.25), ("low", -2.0)] {
        select(&mut session, &[name]);
        session.drop_to_floor(-2.0).unwrap();
        assert_eq!(transform(&session, name).translate.y, height);
    }
}

#[test]
fn a_new_entity_has_its_id_on_its_first_and_last_lines_and_no_defaults() {
    let mut session = session("format = 1\n");
    session.create(NewEntity::Model(AssetPath::new("models/crate.glb")), ORIGIN).unwrap();
    apply(&mut session, Motion::Move(DVec3::X));
    let id = &session.document.get::<Id>(key(&session, "crate")).unwrap().0;
    let lines = "name = \"crate\"\nmodel = { path = \"models/crate.glb\" }\ntransform = { translate = [1, 0, 0] }";
    assert_eq!(session.document.text(), format!("format = 1\n\n[[entity]] # {id}\n{lines}\nid = \"{id}\"\n"));
}

#[test]
fn pasted_text_that_is_no_scene_changes_nothing() {
    let mut session = session(SCENE);
    assert!(session.paste("hello").is_err() && session.paste("[[entity]]\nname = ").is_err());
    session.paste("[[entity]]\nname = \"New\"\nparent = \"elsewhere\"").unwrap();
    let pasted = session.selection().active().unwrap();
    assert_eq!(
        (
            session.document.get::<Name>(pasted).unwrap().as_str(),
            session.history().done(),
            problems(&session.document).len()
        ),
        ("New", 1, 1)
    );
}
