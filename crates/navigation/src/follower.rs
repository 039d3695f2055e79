//! Walks a path, a step at a time. It only says which way to go, so any controller can use it.

use glam::{DVec2, DVec3, Vec3Swizzles};

use crate::{
    Crowd, NavMesh, Obstacles, Place, Walker,
    avoidance::{Course, Patience, avoid},
};

// These are in steps, of which there are taken to be about sixty in a second.
const STEPS_BETWEEN_CHECKS: u32 = 20;
const STEPS_BETWEEN_SHORTCUTS: u32 = 3;
const STEPS_UNTIL_PRESSING: u32 = 12;
const STEPS_OF_PRESSING: u32 = 45;
const STEPS_OF_GIVING_WAY: u32 = 15;
const STEPS_UNTIL_CONTENT: u32 = 40;
const STEPS_UNTIL_STUCK: u32 = 300;

// These are in radii of the walker.
const ARRIVAL: f64 = 0.35;
const SHORTCUT_FROM: f64 = 4.0;
const LOOK_AHEAD: f64 = 25.0;
const PROBE: f64 = 0.8;

/// In seconds. It slows down so as to take no less than this over what is left.
const BRAKING: f64 = 0.12;

/// What a step of following comes to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Progress {
    /// It should take this velocity, along X and Z.
    Going(DVec2),
    /// It is at the end, or as near as someone who stands there allows.
    Arrived,
    /// It has long got no nearer.
    Stuck,
}

struct GivingWay {
    pressure: Course,
    steps_left: u32,
}

/// How far a walker has got along its path.
#[derive(Default)]
pub struct Follower {
    /// Those still to come, from the goal back. Each has the length of the path after it.
    corners: Vec<(DVec3, f64)>,
    direction: DVec2,
    /// In metres: the way that is left, and the least that it has been.
    left: f64,
    least_left: f64,
    steps: u32,
    steps_without_gain: u32,
    steps_pressing: u32,
    giving_way: Option<GivingWay>,
    has_strayed: bool,
}

impl Follower {
    /// Takes a path, in place of any that it has.
    pub fn set_path(&mut self, corners: &[DVec3]) {
        self.corners.clear();
        let mut length = 0.0;
        for leg in corners.windows(2).rev() {
            self.corners.push((leg[1], length));
            length += leg[0].xz().distance(leg[1].xz());
        }
        // A longer or shorter path is neither a loss nor a gain.
        self.least_left += length - self.left;
        self.left = length;
        self.has_strayed = false;
    }

    /// The corners that are still to come, in order.
    pub fn corners(&self) -> impl Iterator<Item = DVec3> {
        self.corners.iter().rev().map(|&(corner, _)| corner)
    }

    /// Whether it has been pushed where its path no longer serves, and needs another.
    pub fn has_strayed(&self) -> bool {
        self.has_strayed
    }

    /// Adds what others need to know of its intentions.
    pub fn describe(&self, walker: &mut Walker) {
        let course = Course { direction: self.direction, precedence: self.left };
        walker.course = (!self.corners.is_empty()).then_some(course);
        walker.pressure = match &self.giving_way {
            Some(giving_way) => Some(giving_way.pressure),
            None => (self.steps_pressing > 0).then_some(course),
        };
    }

    /// Takes one step at up to `speed`. `own` is among the crowd's walkers. Without a path it stands still.
    pub fn steer(
        &mut self,
        mesh: &mut NavMesh,
        obstacles: &Obstacles,
        crowd: &Crowd,
        own: &Walker,
        speed: f64,
    ) -> Progress {
        let Some(&(goal, _)) = self.corners.first() else { return Progress::Going(DVec2::ZERO) };
        self.steps += 1;
        let place = mesh.locate(obstacles, own.feet);
        self.pass_corners(mesh, obstacles, own, place);
        let (corner, after) = self.corners[self.corners.len() - 1];
        let offset = (corner - own.feet).xz();
        self.direction = offset.normalize_or_zero();
        self.left = offset.length() + after;

        let neighbours = crowd.neighbours(own);
        let is_level = mesh.agent.is_same_storey(own.feet.y, goal.y);
        if is_level && self.left < own.radius * ARRIVAL {
            return Progress::Arrived;
        }
        self.note_gain(own, speed);
        let stands_on_goal = |other: &&Walker| {
            other.course.is_none()
                && other.feet.xz().distance(goal.xz()) < other.radius + own.radius
                && own.gap_to(other) < own.radius * 2.0
        };
        if is_level && self.steps_without_gain > STEPS_UNTIL_CONTENT && neighbours.iter().any(stands_on_goal) {
            return Progress::Arrived;
        }
        if self.steps_without_gain > STEPS_UNTIL_STUCK {
            return Progress::Stuck;
        }

        // In a queue, pressing would only stir up those beside it, and going round would gain nothing.
        let leader = neighbours.iter().find(|other| self.is_behind(own, other));
        if leader.is_some() {
            self.steps_pressing = 0;
        }
        self.give_way(own, &neighbours);
        let is_queueing = self.giving_way.is_none() && leader.is_some_and(|leader| leader.course.is_some());
        let patience = if is_queueing { Patience::Queueing } else { Patience::Eager };
        let along_path = self.direction * speed.min(self.left / BRAKING);
        let wish = self.giving_way.as_ref().map_or(along_path, |giving_way| giving_way.pressure.direction * speed);
        let mut time_left = if self.giving_way.is_some() { f64::INFINITY } else { self.left / speed };
        if self.steps_without_gain >= STEPS_UNTIL_PRESSING {
            // Among several who stand still, every way leads to one of them sooner or later.
            time_left = time_left.min(own.radius / speed);
        }
        let has_room = |velocity: DVec2| {
            let way = velocity.normalize_or_zero();
            let stays_on_mesh =
                |place: Place| mesh.walk(obstacles, place, place.point.xz() + way * own.radius * PROBE).is_some();
            // A path may cut a corner of the mesh a little, but one who has strayed must not follow it over an edge.
            (!self.has_strayed && way.dot(self.direction) > 0.9999) || place.is_some_and(stays_on_mesh)
        };
        Progress::Going(avoid(own, &neighbours, wish, time_left, patience, has_room))
    }

    /// Whether the other is just ahead, and either stands there or is further along the same way.
    fn is_behind(&self, own: &Walker, other: &Walker) -> bool {
        let leads = |course: Course| course.precedence < self.left && course.direction.dot(self.direction) > 0.0;
        own.gap_to(other) < own.radius * 1.5
            && (other.feet - own.feet).xz().normalize_or_zero().dot(self.direction) > 0.5
            && other.course.is_none_or(leads)
    }

    fn pass_corners(&mut self, mesh: &mut NavMesh, obstacles: &Obstacles, own: &Walker, place: Option<Place>) {
        // Walkers take their turns in different steps.
        let is_due = |period: u32| (self.steps + own.index as u32).is_multiple_of(period);
        let is_checked = is_due(STEPS_BETWEEN_CHECKS);
        let agent = mesh.agent;
        let mut is_in_view = |corner: DVec3| {
            let Some(place) = place else { return false };
            let way = (corner - place.point).xz();
            if way.length() <= own.radius * LOOK_AHEAD {
                return mesh.is_straight(obstacles, place, corner);
            }
            mesh.walk(obstacles, place, place.point.xz() + way.normalize() * own.radius * LOOK_AHEAD).is_some()
        };
        let mut has_passed_one = false;
        while let [.., (next, _), (corner, _)] = self.corners[..] {
            let distance = (corner - own.feet).xz().length();
            let is_there = distance < agent.cell() && agent.is_same_storey(corner.y, own.feet.y);
            let may_cut = distance < own.radius * SHORTCUT_FROM && is_due(STEPS_BETWEEN_SHORTCUTS);
            if !(is_there || (may_cut && is_in_view(next))) {
                break;
            }
            self.corners.pop();
            has_passed_one = true;
        }
        if (is_checked || self.has_strayed) && !has_passed_one {
            self.has_strayed = !is_in_view(self.corners[self.corners.len() - 1].0);
        }
    }

    fn note_gain(&mut self, own: &Walker, speed: f64) {
        // A twentieth of a second's walk, so that a slow walker does not seem to be held up.
        let gain = (speed / 20.0).min(own.radius / 2.0);
        if self.left <= self.least_left - gain {
            self.least_left = self.left;
            self.steps_without_gain = 0;
        } else if self.giving_way.is_some() {
            // The ground that it gives up must be won again, and the time counts for less.
            self.least_left = self.left;
            self.steps_without_gain += u32::from(self.steps.is_multiple_of(4));
        } else {
            self.steps_without_gain += 1;
        }
        self.steps_pressing = self.steps_pressing.saturating_sub(1);
        if self.steps_without_gain >= STEPS_UNTIL_PRESSING {
            self.steps_pressing = STEPS_OF_PRESSING;
        }
    }

    /// Backs away from a walker that has precedence and is held up by this one. It passes the pressure on as it does.
    fn give_way(&mut self, own: &Walker, neighbours: &[&Walker]) {
        if let Some(giving_way) = &mut self.giving_way {
            giving_way.steps_left -= 1;
        }
        self.giving_way.take_if(|giving_way| giving_way.steps_left == 0);
        for other in neighbours {
            let Some(pressure) = other.pressure else { continue };
            let precedence = self.giving_way.as_ref().map_or(self.left, |giving_way| giving_way.pressure.precedence);
            let away = (own.feet - other.feet).xz().normalize_or(pressure.direction);
            let is_in_the_way = own.gap_to(other) < own.radius * 2.0 && away.dot(pressure.direction) > 0.2;
            if is_in_the_way && (pressure.precedence, other.index) < (precedence, own.index) {
                let aside = pressure.direction.perp() * pressure.direction.perp_dot(away).signum();
                let pressure =
                    Course { direction: (away + aside * 0.7).normalize(), precedence: pressure.precedence + 0.01 };
                self.giving_way = Some(GivingWay { pressure, steps_left: STEPS_OF_GIVING_WAY });
            }
        }
    }
}
