//! Shortens the names of files from the front, since those of one set differ only in their endings.

use std::sync::Arc;

use egui::{Galley, Painter, text::LayoutJob};

/// No field or label has room for more.
const MAX_LETTERS: usize = 120;

/// Lays out text of one style. If it overflows the job's rows, an ellipsis stands for its start.
pub fn layout_keeping_end(painter: &Painter, job: LayoutJob) -> Arc<Galley> {
    let mut galley = painter.layout_job(job.clone());
    let Some(section) = job.sections.first() else { return galley };
    let too_many = job.text.chars().count().saturating_sub(MAX_LETTERS);
    for (start, _) in job.text.char_indices().skip(too_many + 1) {
        if !galley.elided {
            break;
        }
        let shorter = LayoutJob::single_section(format!("…{}", &job.text[start..]), section.format.clone());
        galley = painter.layout_job(LayoutJob { wrap: job.wrap.clone(), halign: job.halign, ..shorter });
    }
    galley
}
