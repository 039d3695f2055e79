//! Chooses a velocity that keeps clear of other walkers, by trying a few and weighing how soon each would collide.

use glam::{DVec2, DVec3, Vec3Swizzles};

/// In seconds. A collision that is further off than this is not avoided yet.
const HORIZON: f64 = 1.0;
const MAX_NEIGHBOURS: usize = 6;
/// In radii of the walker that looks: how far ahead it notices others.
const NOTICE: f64 = 10.0;

/// Turning through a right angle costs 1.
const COST_OF_COLLIDING: f64 = 1.6;
const COST_OF_STOPPING: f64 = 1.2;
const COST_OF_QUEUEING: f64 = 0.6;
const COST_OF_SLOWING: f64 = 0.4;
const COST_OF_SWERVING: f64 = 0.1;
/// Two who meet head on must choose opposite sides.
const COST_OF_KEEPING_LEFT: f64 = 0.03;

/// The cosines and sines of about 12°, 25°, 45°, 70° and 95°.
const TURNS: [DVec2; 5] = [
    DVec2::new(0.978, 0.208),
    DVec2::new(0.906, 0.423),
    DVec2::new(0.707, 0.707),
    DVec2::new(0.342, 0.940),
    DVec2::new(-0.087, 0.996),
];

/// How readily a walker waits, rather than go round.
#[derive(Clone, Copy)]
pub(crate) enum Patience {
    Eager,
    Queueing,
}

/// The way that a walker wants to go, and its claim to go first.
#[derive(Clone, Copy)]
pub(crate) struct Course {
    pub direction: DVec2,
    /// The lower goes first. It is the way that is left, so the one in front leads, and whoever gains keeps gaining.
    pub precedence: f64,
}

/// A character as others see it.
#[derive(Clone, Copy)]
pub struct Walker {
    /// In the world.
    pub feet: DVec3,
    /// Along X and Z, in metres a second.
    pub velocity: DVec2,
    /// In metres.
    pub radius: f64,
    /// In metres.
    pub height: f64,
    /// The place in the crowd of one that it makes for, and so does not avoid.
    pub quarry: Option<usize>,
    /// Its place in the crowd, which breaks ties.
    pub(crate) index: usize,
    /// It follows a path, so it will make room if it is asked to.
    pub(crate) course: Option<Course>,
    /// It is held up, and asks those who are in the way of this to make room.
    pub(crate) pressure: Option<Course>,
}

impl Walker {
    /// One that follows no path, until [`Follower::describe`](crate::Follower::describe) says otherwise.
    pub fn new(feet: DVec3, velocity: DVec2, radius: f64, height: f64) -> Self {
        Self { feet, velocity, radius, height, quarry: None, index: 0, course: None, pressure: None }
    }

    /// The space between the two, seen from above.
    pub(crate) fn gap_to(&self, other: &Self) -> f64 {
        self.feet.xz().distance(other.feet.xz()) - self.radius - other.radius
    }

    /// In seconds, if this one took a velocity and the other kept its own.
    fn time_to_collision(&self, velocity: DVec2, other: &Self) -> f64 {
        let offset = (other.feet - self.feet).xz();
        let closing = velocity - other.velocity;
        let approach = offset.dot(closing);
        let contact = (self.radius + other.radius) * 1.05;
        let discriminant =
            approach * approach - closing.length_squared() * (offset.length_squared() - contact * contact);
        if approach <= 0.0 || discriminant <= 0.0 {
            return f64::INFINITY;
        }
        ((approach - discriminant.sqrt()) / closing.length_squared()).max(0.0)
    }
}

/// All the walkers of one step.
pub struct Crowd {
    walkers: Vec<Walker>,
    /// The same, in order along X.
    sorted: Vec<Walker>,
    widest: f64,
}

impl Crowd {
    /// Their order must be the same in every run.
    pub fn new(mut walkers: Vec<Walker>) -> Self {
        for (index, walker) in walkers.iter_mut().enumerate() {
            walker.index = index;
        }
        let mut sorted = walkers.clone();
        sorted.sort_by(|one, other| one.feet.x.total_cmp(&other.feet.x));
        let widest = walkers.iter().map(|walker| walker.radius).fold(0.0, f64::max);
        Self { walkers, sorted, widest }
    }

    /// In the order in which they were given.
    pub fn walkers(&self) -> &[Walker] {
        &self.walkers
    }

    /// The few that are nearest to a walker, on its storey.
    pub(crate) fn neighbours<'a>(&'a self, own: &Walker) -> Vec<&'a Walker> {
        let reach = own.radius * NOTICE + self.widest;
        let distance = |other: &Walker| own.feet.xz().distance_squared(other.feet.xz());
        let middle = self.sorted.partition_point(|other| other.feet.x < own.feet.x);
        let (left, right) = self.sorted.split_at(middle);
        let mut nearest: Vec<&'a Walker> = Vec::with_capacity(MAX_NEIGHBOURS + 1);
        let mut limit = reach * reach;
        // Returns false once those further along X are all too far.
        let mut consider = |other: &'a Walker| {
            let rise = other.feet.y - own.feet.y;
            let counts = other.index != own.index && Some(other.index) != own.quarry;
            if distance(other) < limit && counts && rise < own.height && -rise < other.height {
                nearest.insert(nearest.partition_point(|near| distance(near) <= distance(other)), other);
                nearest.truncate(MAX_NEIGHBOURS);
                if nearest.len() == MAX_NEIGHBOURS {
                    limit = distance(nearest[MAX_NEIGHBOURS - 1]);
                }
            }
            (other.feet.x - own.feet.x).powi(2) < limit
        };
        let _ = right.iter().all(&mut consider);
        let _ = left.iter().rev().all(&mut consider);
        nearest
    }
}

/// The best velocity near `wish` for which `has_room` holds. Collisions after `time_left` seconds do not count.
pub(crate) fn avoid(
    own: &Walker,
    neighbours: &[&Walker],
    wish: DVec2,
    time_left: f64,
    patience: Patience,
    mut has_room: impl FnMut(DVec2) -> bool,
) -> DVec2 {
    let danger = |velocity: DVec2| {
        let mut worst: f64 = 0.0;
        for other in neighbours {
            let time = own.time_to_collision(velocity, other);
            if time < time_left.min(HORIZON) {
                // One that is held up presses on toward those that will make room.
                let weight = if own.pressure.is_some() && other.course.is_some() { 0.4 } else { 1.0 };
                worst = worst.max((1.0 - time / HORIZON).powi(2) * weight);
            }
        }
        worst * COST_OF_COLLIDING
    };
    if danger(wish) == 0.0 && has_room(wish) {
        return wish;
    }
    let mut choices = Vec::with_capacity(TURNS.len() * 2 + 2);
    let mut offer = |velocity: DVec2, cost: f64| {
        let swerve = velocity.distance(own.velocity) / wish.length().max(1e-9);
        choices.push((velocity, cost + danger(velocity) + swerve.min(2.0) * COST_OF_SWERVING));
    };
    offer(wish, 0.0);
    offer(wish / 2.0, COST_OF_SLOWING);
    for turn in TURNS {
        offer(turn.rotate(wish), 1.0 - turn.x);
        offer(turn.with_y(-turn.y).rotate(wish), 1.0 - turn.x + COST_OF_KEEPING_LEFT);
    }
    let cost_of_stopping = match patience {
        Patience::Eager => COST_OF_STOPPING,
        Patience::Queueing => COST_OF_QUEUEING,
    };
    choices.retain(|&(_, cost)| cost < cost_of_stopping);
    choices.sort_by(|one, other| one.1.total_cmp(&other.1));
    choices.into_iter().map(|(velocity, _)| velocity).find(|&velocity| has_room(velocity)).unwrap_or_default()
}
