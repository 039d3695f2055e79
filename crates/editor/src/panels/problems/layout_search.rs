//! Keeps the advice on the layout up to date, away from the frame.

use std::{
    sync::mpsc::{Receiver, TryRecvError, channel},
    time::Duration,
};

use softbox_document::LayoutAdvice;

use crate::{context::Context, view::Activity};

/// How many seconds a scene must have been left alone before it is looked over.
const REST_SECONDS: f64 = 0.3;

/// What advice depends on.
#[derive(Clone, Copy, PartialEq)]
struct Version {
    revision: u64,
    cell: f64,
}

#[derive(Default)]
pub(super) struct LayoutSearch {
    pub advice: Vec<LayoutAdvice>,
    /// What `advice` is for.
    searched: Option<Version>,
    under_way: Option<(Version, Receiver<Vec<LayoutAdvice>>)>,
}

/// Says when edits have stopped.
#[derive(Default)]
pub(super) struct Rest {
    revision: u64,
    /// In egui's time.
    busy_at: f64,
}

impl Rest {
    /// Wakes the window when it will be so, if it is not yet.
    pub fn has_rested(&mut self, context: &Context) -> bool {
        let (now, is_pressed) = context.egui.input(|input| (input.time, input.pointer.any_down()));
        let revision = context.session.document.revision();
        if revision != self.revision {
            *self = Self { revision, busy_at: now };
        }
        if is_pressed || context.status.activity != Activity::Idle {
            return false;
        }
        let left = self.busy_at + REST_SECONDS - now;
        if left > 0.0 {
            context.egui.request_repaint_after(Duration::from_secs_f64(left));
        }
        left <= 0.0
    }
}

fn version_of(context: &Context) -> Version {
    Version { revision: context.session.document.revision(), cell: context.grid_cell() }
}

impl LayoutSearch {
    /// Whether the advice is for the scene as it now is. Only then may it be followed.
    pub fn is_current(&self, context: &Context) -> bool {
        self.searched == Some(version_of(context))
    }

    /// Takes the result of a search that has ended, and starts another if the scene has changed and then rested.
    pub fn update(&mut self, context: &Context, rest: &mut Rest) {
        if let Some((version, result)) = &self.under_way {
            match result.try_recv() {
                Err(TryRecvError::Empty) => return,
                result => self.advice = result.unwrap_or_default(),
            }
            self.searched = Some(*version);
            self.under_way = None;
        }
        if self.is_current(context) || context.status.is_playing || !rest.has_rested(context) {
            return;
        }
        let survey = context.session.document.survey_layout(Some(context.grid_cell()));
        let (sender, result) = channel();
        context.background.spawn_when_idle(move |_| drop(sender.send(survey.advice())));
        self.under_way = Some((version_of(context), result));
    }
}
