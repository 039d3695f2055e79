//! The rulers along the top and the left of a flat view, and where the pointer is.

use egui::{Align2, Color32, FontId, Painter, Pos2, Rect, Stroke, Ui, Vec2, pos2, vec2};

use crate::{
    context::Context,
    theme,
    view::{ViewPane, readout},
};

/// In points: the width of the left ruler, and the height of the top one.
const THICKNESS: Vec2 = vec2(34.0, 17.0);
/// In points. Numbers are at least this far apart, and long ones further.
const MIN_NUMBER_GAP: f64 = 44.0;
const DIGIT_WIDTH: f64 = 6.5;
const TICKS_PER_NUMBER: i64 = 4;
const GROUND: Color32 = Color32::from_rgb(28, 31, 37);
const INK: Color32 = Color32::from_rgb(150, 158, 172);

/// The part of a pane that the rulers leave free.
pub(crate) fn inside_rulers(pane: &ViewPane) -> Rect {
    if pane.is_flat() { Rect::from_min_max(pane.rect.min + THICKNESS, pane.rect.max) } else { pane.rect }
}

/// How one direction of the window measures the world.
struct Ruler {
    /// 0 for the top ruler, which runs across, and 1 for the left one.
    side: usize,
    /// The world's axis that it measures.
    axis: usize,
    /// The window's coordinate at the pane's corner, and the world's.
    corner: f32,
    metres_at_corner: f64,
    /// Negative if the axis runs left or up.
    metres_per_point: f64,
}

impl Ruler {
    fn new(pane: &ViewPane, side: usize) -> Self {
        let frame = pane.view.frame();
        let direction = [frame.u, -frame.v][side];
        let axis = direction.abs().max_position();
        Self {
            side,
            axis,
            corner: pane.rect.min[side],
            metres_at_corner: pane.ray(pane.rect.min).origin[axis],
            metres_per_point: pane.point_size_at(frame.eye) * direction[axis].signum(),
        }
    }

    fn metres_at(&self, position: Pos2) -> f64 {
        self.metres_at_corner + f64::from(position[self.side] - self.corner) * self.metres_per_point
    }

    /// A number has as many decimals as tell one point of the window from the next.
    fn text_at(&self, position: Pos2) -> String {
        let decimals = (-self.metres_per_point.abs().log10()).ceil().clamp(0.0, 9.0) as i32;
        format!("{} {}", theme::AXIS_NAMES[self.axis], theme::short(self.metres_at(position), decimals))
    }

    /// A line across the ruler's inner edge, at this coordinate of the window.
    fn paint_tick(&self, painter: &Painter, inside: Rect, at: f32, length: f32, color: Color32) {
        let stroke = Stroke::new(1.0, color);
        if self.side == 0 {
            painter.vline(at, inside.top() - length..=inside.top(), stroke);
        } else {
            painter.hline(inside.left() - length..=inside.left(), at, stroke);
        }
    }

    /// The numbers stand on lines of the grid: every cell, or every second, fourth and so on.
    fn paint(&self, painter: &Painter, inside: Rect, cell: f64) {
        let [start, end] = [self.metres_at(inside.min), self.metres_at(inside.max)];
        let digits = start.abs().max(end.abs()).max(1.0).log10() + 4.0;
        let least_step = self.metres_per_point.abs() * MIN_NUMBER_GAP.max(digits * DIGIT_WIDTH);
        let tick = cell * (least_step / cell).log2().ceil().exp2() / TICKS_PER_NUMBER as f64;
        let ticks = (start.min(end) / tick).ceil() as i64..=(start.max(end) / tick).floor() as i64;
        for number in ticks.take(inside.size()[self.side] as usize) {
            let metres = number as f64 * tick;
            let at = self.corner + ((metres - self.metres_at_corner) / self.metres_per_point) as f32;
            if number % TICKS_PER_NUMBER != 0 {
                self.paint_tick(painter, inside, at, 2.0, INK);
                continue;
            }
            self.paint_tick(painter, inside, at, 4.0, INK);
            let (position, anchor) = match self.side {
                0 => (pos2(at, inside.top() - 4.0), Align2::CENTER_BOTTOM),
                _ => (pos2(inside.left() - 6.0, at), Align2::RIGHT_CENTER),
            };
            let text = painter.layout_no_wrap(theme::short(metres, 4), FontId::proportional(10.0), INK);
            // A number that is wider than the left ruler hangs into the view.
            let corner = anchor.anchor_size(position, text.size()).min.max(painter.clip_rect().min);
            painter.galley(corner, text, INK);
        }
    }
}

pub(crate) fn paint_rulers(context: &Context, ui: &Ui, index: usize) {
    let pane = context.pane(index);
    if !pane.is_flat() {
        return;
    }
    let painter = ui.painter_at(pane.rect);
    let inside = inside_rulers(pane);
    painter.rect_filled(pane.rect.with_max_y(inside.top()), 0, GROUND);
    painter.rect_filled(pane.rect.with_max_x(inside.left()), 0, GROUND);
    let rulers = [Ruler::new(pane, 0), Ruler::new(pane, 1)];
    for ruler in &rulers {
        ruler.paint(&painter, inside, context.grid_cell());
    }
    painter.rect_filled(Rect::from_min_max(pane.rect.min, inside.min), 0, GROUND);
    // Each axis is named at the start of its ruler.
    for (ruler, offset) in rulers.iter().zip([vec2(26.0, 8.0), vec2(10.0, 10.0)]) {
        let name = theme::AXIS_NAMES[ruler.axis];
        let font = FontId::proportional(10.0);
        painter.text(pane.rect.min + offset, Align2::CENTER_CENTER, name, font, theme::AXES[ruler.axis]);
    }

    let pointer = ui.input(|input| input.pointer.latest_pos());
    let Some(pointer) = pointer.filter(|&at| index == context.views.active && inside.contains(at)) else { return };
    for ruler in &rulers {
        ruler.paint_tick(&painter, inside, pointer[ruler.side], THICKNESS.y, theme::HOT);
    }
    let text = format!("{}   {}", rulers[0].text_at(pointer), rulers[1].text_at(pointer));
    readout(ui, &painter, pane.rect.max - vec2(6.0, 6.0), Align2::RIGHT_BOTTOM, &text, Color32::WHITE);
}
