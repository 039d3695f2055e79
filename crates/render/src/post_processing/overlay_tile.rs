//! A tile's share of the overlay's lines.

use glam::{UVec2, Vec2};

use super::overlay::ScreenLine;
use crate::tile::Tile;

/// A line this little behind a surface is taken to lie on it.
const LINE_DEPTH_BIAS: f32 = 1.000_02;

/// A line is not drawn where it has faded below this opacity.
const FAINTEST: f32 = 0.03;

impl Tile<'_> {
    /// Steps along the line's longer axis by a DDA, and shares each step between the two nearest pixels.
    pub fn draw_line(&self, line: &ScreenLine, rows: &mut [&mut [u32]]) {
        let [from, to] = line.ends.map(|end| end - self.origin.as_vec2().extend(0.0));
        let delta = to - from;
        let (long, short) = if delta.x.abs() >= delta.y.abs() { (0, 1) } else { (1, 0) };
        let (size, step) = (self.size.as_vec2(), delta / delta[long]);
        let first = from[long].min(to[long]).ceil().max(0.0);
        let end = from[long].max(to[long]).ceil().min(size[long]);
        let across = [first, end].map(|at| from[short] + (at - from[long]) * step[short]);
        if !(first < end && across[0].max(across[1]) > -1.0 && across[0].min(across[1]) < size[short]) {
            return;
        }

        let fade_step: Vec2 = (line.fades[1] - line.fades[0]) / delta[long];
        for along in first as u32..end as u32 {
            let steps = along as f32 - from[long];
            let across = from[short] + steps * step[short] + 1.0;
            let fade = line.fades[0] + fade_step * steps;
            if !(across > 0.0 && across < size[short] + 1.0 && fade.x > fade.y * FAINTEST) {
                continue;
            }
            let (after, last) = (across as u32, self.size[short] - 1);
            let pixels = [after.max(1) - 1, after.min(last)]
                .map(|at| if long == 0 { UVec2::new(along, at) } else { UVec2::new(at, along) });
            // A surface that the line lies on passes it between these two pixels.
            if (from.z + steps * step.z) * LINE_DEPTH_BIAS
                < self.reversed_depth(pixels[0]).min(self.reversed_depth(pixels[1]))
            {
                continue;
            }
            let (opacity, share) = (fade.x / fade.y * 256.0, across - after as f32);
            for (pixel, share, is_here) in [(pixels[0], 1.0 - share, after > 0), (pixels[1], share, after <= last)] {
                if is_here {
                    let pixel = &mut rows[pixel.y as usize][pixel.x as usize];
                    *pixel = crate::mix_pixels(*pixel, line.color, ((opacity * share) as u32).min(256));
                }
            }
        }
    }
}
