//! Characters get past each other.

use proptest::prelude::*;

use super::*;
use crate::common::seeded;

/// Each goes to where its mirror image in z = 0 would be, and a little further.
fn cross(level: &str, starts: &[[f64; 3]], seconds: f64) -> Result<(), String> {
    let names: Vec<_> = (0..starts.len()).map(|index| format!("W{index}")).collect();
    let walkers = names.iter().zip(starts).map(|(name, &start)| walker(name, start));
    let mut game = Running::new(&(field() + level + &walkers.collect::<String>()));
    for (name, &[x, _, z]) in names.iter().zip(starts) {
        game.send(name, [x * 2.0, 0.0, -z * 2.0]);
    }
    game.until(seconds, |game| names.iter().all(|name| game.status(name) != JourneyStatus::Moving));
    let states: Vec<_> = names.iter().map(|name| (game.status(name), game.feet(name))).collect();
    if states.iter().all(|(status, _)| *status == JourneyStatus::Arrived) {
        Ok(())
    } else {
        Err(format!("{states:.2?}"))
    }
}

const PAIR: [[f64; 3]; 2] = [[0.0, 0.0, 5.0], [0.0, 0.0, -5.0]];

#[test]
fn two_who_meet_head_on_pass_in_the_open_in_a_corridor_and_in_a_doorway() {
    cross("", &PAIR, 5.6).unwrap();
    cross(&wall_with_gap(1.6, 8.0), &PAIR, 7.0).unwrap();
    cross(&wall_with_gap(0.9, 0.3), &PAIR, 9.0).unwrap();
}

#[test]
fn one_backs_out_of_a_corridor_that_is_too_narrow_for_two() {
    cross(&wall_with_gap(0.9, 8.0), &PAIR, 14.0).unwrap();
}

#[test]
fn a_walker_goes_round_one_who_stands_and_gives_up_if_there_is_no_room() {
    let standing = walker("A", [0.0, 0.0, 5.0]) + &walker("B", [0.0; 3]);
    let mut game = Running::new(&(field() + &standing));
    game.assert_walks("A", [0.0, 0.0, -5.0]);
    assert!(game.feet("B").length() < 0.01);
    assert_eq!(game.travel("A", [0.0; 3]), JourneyStatus::Arrived);
    assert!(game.feet("A").length() < 1.3);

    let mut game = Running::new(&(field() + &standing + &wall_with_gap(0.9, 2.0)));
    assert_eq!(game.travel("A", [0.0, 0.0, -5.0]), JourneyStatus::NoPath);
}

#[test]
fn nobody_steps_off_a_bridge_to_make_room() {
    let bridge = block([0.0, -1.0, 0.0], [1.0, 1.0, 8.0]);
    let ends = [-8.0, 8.0].map(|z| block([0.0, -1.0, z], [8.0, 1.0, 8.0])).concat();
    let player = entity("Player", [3.0, 0.0, 11.0], "player = {}");
    let mut game = Running::new(&(player + &bridge + &ends + &walker("A", PAIR[0]) + &walker("B", PAIR[1])));
    game.send("A", [0.0, 0.0, -9.0]);
    game.send("B", [0.0, 0.0, 9.0]);
    assert!(!game.until(15.0, |game| game.feet("A").y.min(game.feet("B").y) < -0.01));
    assert_eq!([game.status("A"), game.status("B")], [JourneyStatus::Arrived; 2]);
}

proptest! {
    #![proptest_config(ProptestConfig { max_shrink_iters: 20, ..seeded(16) })]

    #[test]
    fn two_groups_get_through_one_opening(
        width in 0.9..2.0,
        thickness in 0.2..4.0,
        counts in [1..7_u32, 0..7_u32],
        shift in -1.0..1.0,
    ) {
        let mut starts = Vec::new();
        for (count, side) in counts.into_iter().zip([1.0, -1.0]) {
            starts.extend((0..count).map(|index| [f64::from(index % 3) - 1.0 + shift, 0.0, side * (4.0 + f64::from(index / 3))]));
        }
        prop_assert_eq!(cross(&wall_with_gap(width, thickness), &starts, 40.0), Ok(()));
    }
}

#[test]
fn a_crowd_that_chases_the_player_ends_the_same_in_every_run() {
    let chaser = |index: u32| {
        let at = [f64::from(index % 8) - 4.0, 0.0, -3.0 - f64::from(index / 8)];
        entity(&format!("C{index}"), at, "chase = { range = 50, angle = 360, memory = 99, catch = 'nothing' }")
    };
    let low_wall = block([0.0; 3], [12.0, 1.0, 0.5]);
    let text = field() + &low_wall + &(0..40).map(chaser).collect::<String>();
    let run = || {
        let mut game = Running::new(&text);
        game.put("Player", [0.0, 0.0, 6.0]);
        game.wait(12.0);
        Vec::from_iter((0..40).map(|index| game.feet(&format!("C{index}"))))
    };
    let places = run();
    assert!(places.iter().all(|feet| feet.distance(DVec3::Z * 6.0) < 5.5), "{places:.1?}");
    assert_eq!(places, run());
}
