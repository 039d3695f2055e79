//! Finds the cells of a heightfield on which an agent can stand.

use std::ops::Range;

use glam::DVec2;

use crate::{
    Agent,
    heightfield::{Heightfield, SIDE, Span},
};

/// The top of a span that has headroom.
pub struct Floor {
    pub height: f64,
    pub gradient: DVec2,
    ceiling: f64,
    /// The floors that it is one step from: toward −X, +X, −Z and +Z.
    neighbours: [Option<u32>; 4],
}

/// What lies round a floor.
#[derive(Clone, Copy)]
struct Surroundings {
    /// Infinite where there is a wall or a drop.
    highest_floor: f64,
    lowest_ceiling: f64,
}

pub struct Floors {
    pub all: Vec<Floor>,
    /// Where each column's floors begin in `all`, and then where the last one's end.
    starts: Vec<usize>,
}

impl Floors {
    pub fn new(agent: &Agent, field: &Heightfield) -> Self {
        let mut floors = Self { all: Vec::with_capacity(SIDE * SIDE), starts: vec![0] };
        let mut spans = Vec::new();
        for column in 0..SIDE * SIDE {
            spans.clear();
            spans.extend(field.column(column));
            spans.sort_unstable_by(Span::compare);
            floors.add_column(agent, &spans);
        }
        for z in 0..SIDE {
            for x in 0..SIDE {
                if x > 0 {
                    floors.connect(agent, floors.at(x - 1, z), floors.at(x, z), 0);
                }
                if z > 0 {
                    floors.connect(agent, floors.at(x, z - 1), floors.at(x, z), 1);
                }
            }
        }
        floors
    }

    pub fn at(&self, x: usize, z: usize) -> Range<usize> {
        self.starts[z * SIDE + x]..self.starts[z * SIDE + x + 1]
    }

    /// The spans run from the top down.
    fn add_column(&mut self, agent: &Agent, spans: &[Span]) {
        let mut ceiling = f64::INFINITY;
        let mut overhead = spans.iter().peekable();
        for span in spans {
            let Some(gradient) = span.gradient else { continue };
            // Whatever is under the knees is stepped over.
            while let Some(above) = overhead.next_if(|above| above.top > span.top + agent.climb()) {
                ceiling = ceiling.min(above.bottom);
            }
            if ceiling - span.top >= agent.headroom() {
                self.all.push(Floor { height: span.top, gradient, ceiling, neighbours: [None; 4] });
            }
            ceiling = ceiling.min(span.bottom);
        }
        self.starts.push(self.all.len());
    }

    /// `ahead` is one cell further than `behind` along the axis.
    fn connect(&mut self, agent: &Agent, behind: Range<usize>, ahead: Range<usize>, axis: usize) {
        for from in behind {
            let is_one_step = |&to: &usize| {
                let (from, to) = (&self.all[from], &self.all[to]);
                let slope = from.gradient[axis].abs().max(to.gradient[axis].abs()) * agent.cell();
                (from.height - to.height).abs() <= agent.climb().max(slope + 1e-3).min(agent.max_rise() + 1e-3)
            };
            if let Some(to) = ahead.clone().find(is_one_step) {
                self.all[from].neighbours[axis * 2 + 1] = Some(to as u32);
                self.all[to].neighbours[axis * 2] = Some(from as u32);
            }
        }
    }

    /// For each floor, whether the whole width of the agent fits there.
    pub fn standing_room(&self, agent: &Agent) -> Vec<bool> {
        let own = |floor: &Floor| Surroundings { highest_floor: floor.height, lowest_ceiling: floor.ceiling };
        let mut around: Vec<_> = self.all.iter().map(own).collect();
        // A cross and then a square make an octagon that is five cells across.
        for sides in [0..4, 0..2, 2..4] {
            around = self.widened(&around, sides);
        }
        // Steps that come too close together are a wall, though each is low enough. The capsule's round end allows some.
        let max_rise = agent.climb().max(agent.max_gradient() * agent.radius) + agent.radius / 2.0;
        let fits = |(floor, around): (&Floor, &Surroundings)| {
            around.highest_floor - floor.height <= max_rise
                && around.lowest_ceiling - around.highest_floor >= agent.headroom()
        };
        self.all.iter().zip(&around).map(fits).collect()
    }

    fn widened(&self, around: &[Surroundings], sides: Range<usize>) -> Vec<Surroundings> {
        let mut wider = around.to_vec();
        for (floor, wider) in self.all.iter().zip(&mut wider) {
            for neighbour in &floor.neighbours[sides.clone()] {
                let Some(other) = neighbour.map(|index| around[index as usize]) else {
                    wider.highest_floor = f64::INFINITY;
                    break;
                };
                wider.highest_floor = wider.highest_floor.max(other.highest_floor);
                wider.lowest_ceiling = wider.lowest_ceiling.min(other.lowest_ceiling);
            }
        }
        wider
    }
}
