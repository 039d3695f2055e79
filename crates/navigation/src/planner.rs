//! Finds paths a little in each step, for many who ask.

use std::collections::VecDeque;

use glam::DVec3;

use crate::{
    NavMesh, Obstacles, Place, path,
    search::{Search, Status},
};

const MAX_KEPT_SEARCHES: usize = 16;

/// After this much work, a request also searches from its start, which soon ends if that is shut in.
const PATIENCE: u64 = 2000;

/// What is charged for taking up a request, and for finding where its ends are.
const WORK_OF_A_REQUEST: u64 = 10;

enum Answer {
    Path(Vec<DVec3>),
    NoPath,
    NotYet,
}

struct Query {
    start: Place,
    goal: Place,
    work: u64,
    from_start: Option<Search>,
}

impl Query {
    fn new(mesh: &mut NavMesh, obstacles: &Obstacles, [from, to]: [DVec3; 2]) -> Option<Self> {
        Some(Self {
            start: mesh.locate(obstacles, from)?,
            goal: mesh.locate(obstacles, to)?,
            work: 0,
            from_start: None,
        })
    }

    /// `from_goal` has the goal's polygon as its root, so all who are going there can share it.
    fn advance(&mut self, mesh: &mut NavMesh, obstacles: &Obstacles, from_goal: &mut Search, deadline: u64) -> Answer {
        /// The two searches take turns of about this much work.
        const TURN: u64 = 200;
        loop {
            let work_before = mesh.work;
            match from_goal.advance(mesh, obstacles, self.start, deadline.min(mesh.work + TURN)) {
                Status::Found => {
                    let corridor = from_goal.corridor_from(self.start.polygon);
                    return Answer::Path(path::corners(mesh, obstacles, &corridor, self.start, self.goal));
                }
                Status::Exhausted | Status::GaveUp => return Answer::NoPath,
                Status::Paused => self.work += mesh.work - work_before,
            }
            if self.work > PATIENCE {
                let from_start = self.from_start.get_or_insert_with(|| Search::new(self.start));
                if from_start.advance(mesh, obstacles, self.goal, deadline.min(mesh.work + TURN / 4))
                    == Status::Exhausted
                {
                    return Answer::NoPath;
                }
            }
            if mesh.work >= deadline {
                return Answer::NotYet;
            }
        }
    }
}

/// The corners of a way between two points, with its ends, found at once. None if there is no way.
pub fn find_path(mesh: &mut NavMesh, obstacles: &Obstacles, from: DVec3, to: DVec3) -> Option<Vec<DVec3>> {
    let mut query = Query::new(mesh, obstacles, [from, to])?;
    match query.advance(mesh, obstacles, &mut Search::new(query.goal), u64::MAX) {
        Answer::Path(corners) => Some(corners),
        Answer::NoPath | Answer::NotYet => None,
    }
}

struct Request<K> {
    asker: K,
    /// None until its turn comes.
    query: Option<Query>,
}

/// A queue of requests for paths over one mesh. `K` says who asked.
pub struct Planner<K> {
    queue: VecDeque<Request<K>>,
    /// From the one that was used longest ago.
    searches: Vec<Search>,
}

impl<K> Default for Planner<K> {
    fn default() -> Self {
        Self { queue: VecDeque::new(), searches: Vec::new() }
    }
}

impl<K: Copy> Planner<K> {
    /// Joins the queue.
    pub fn request(&mut self, asker: K) {
        self.queue.push_back(Request { asker, query: None });
    }

    /// Whether nobody waits.
    pub fn is_idle(&self) -> bool {
        self.queue.is_empty()
    }

    /// Whether a search is half done, and [`Self::restart`] would waste it.
    pub fn is_searching(&self) -> bool {
        self.queue.front().is_some_and(|request| request.query.is_some())
    }

    /// This must follow any change to the mesh.
    pub fn restart(&mut self) {
        self.searches.clear();
        for request in &mut self.queue {
            request.query = None;
        }
    }

    /// Works for about `budget` visits to polygons, and returns the answers, in which None says that there is no way.
    /// `ends_of` gives an asker's start and goal when its turn comes, or None if it no longer wants a path.
    pub fn advance(
        &mut self,
        mesh: &mut NavMesh,
        obstacles: &Obstacles,
        budget: u64,
        mut ends_of: impl FnMut(K) -> Option<[DVec3; 2]>,
    ) -> Vec<(K, Option<Vec<DVec3>>)> {
        let mut answers = Vec::new();
        // A long search at the head of the queue leaves a third of the budget to those behind it.
        for (position, deadline) in [(0, mesh.work + budget * 2 / 3), (1, mesh.work + budget)] {
            while mesh.work < deadline
                && let Some(mut request) = self.queue.remove(position)
            {
                if request.query.is_none() {
                    let Some(ends) = ends_of(request.asker) else { continue };
                    mesh.work += WORK_OF_A_REQUEST;
                    request.query = Query::new(mesh, obstacles, ends);
                }
                let answer = match &mut request.query {
                    Some(_) if mesh.work >= deadline => Answer::NotYet,
                    Some(query) => query.advance(mesh, obstacles, self.search_from(query.goal), deadline),
                    None => Answer::NoPath,
                };
                match answer {
                    Answer::Path(corners) => answers.push((request.asker, Some(corners))),
                    Answer::NoPath => answers.push((request.asker, None)),
                    Answer::NotYet => self.queue.insert(position, request),
                }
            }
        }
        answers
    }

    fn search_from(&mut self, goal: Place) -> &mut Search {
        let known = self.searches.iter().position(|search| search.root() == goal.polygon);
        let search = known.map_or_else(|| Search::new(goal), |index| self.searches.remove(index));
        if self.searches.len() >= MAX_KEPT_SEARCHES {
            let under_way = || self.queue.iter().take(2).filter_map(|request| request.query.as_ref());
            let is_spare = |search: &Search| under_way().all(|query| query.goal.polygon != search.root());
            let oldest = self.searches.iter().position(is_spare).unwrap_or(0);
            self.searches.remove(oldest);
        }
        self.searches.push_mut(search)
    }
}
