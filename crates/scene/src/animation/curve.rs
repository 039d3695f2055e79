//! Samples the keys of one property, as appendix C of the glTF specification has it.

use glam::{DQuat, DVec3, DVec4};
use softbox_import::gltf::{Interpolation, Track};

/// Rotations that are this alike are blended along the chord, which is within a millionth of a radian of the arc.
const NEARLY_PARALLEL: f64 = 0.9995;

/// The keys of one property of one node.
pub struct Curve {
    interpolation: Interpolation,
    /// It is never empty.
    times: Vec<f32>,
    values: Vec<f32>,
    /// How many numbers a value has.
    width: usize,
    /// On average. Exporters space keys evenly, so this finds most without a search.
    keys_per_second: f64,
}

/// What a clip does to one part of a node's transform.
#[derive(Default)]
pub enum Channel<T> {
    #[default]
    Rest,
    /// Most tracks of an exported clip never change.
    Constant(T),
    Keyed(Curve),
}

impl<T: Copy> Channel<T> {
    pub fn new(track: Track, sample: impl Fn(&Curve, f64) -> T) -> Self {
        match Curve::new(track) {
            Some(curve) if curve.is_constant() => Self::Constant(sample(&curve, 0.0)),
            Some(curve) => Self::Keyed(curve),
            None => Self::Rest,
        }
    }

    #[inline]
    pub fn at(&self, time: f64, rest: T, sample: impl Fn(&Curve, f64) -> T) -> T {
        match self {
            Self::Rest => rest,
            Self::Constant(value) => *value,
            Self::Keyed(curve) => sample(curve, time),
        }
    }
}

/// Where a time falls among the keys.
enum Place {
    At(usize),
    /// `share` of the way from `key` to the next one, which comes `seconds` later.
    After {
        key: usize,
        share: f64,
        seconds: f64,
    },
}

impl Curve {
    /// None if the track has no keys.
    pub fn new(Track { interpolation, times, values, .. }: Track) -> Option<Self> {
        let is_cubic = interpolation == Interpolation::CubicSpline;
        let width = values.len().checked_div(times.len() * if is_cubic { 3 } else { 1 }).filter(|&width| width > 0)?;
        let keys_per_second = (times.len() - 1) as f64 / f64::from(times[times.len() - 1] - times[0]);
        Some(Self { interpolation, times, values, width, keys_per_second })
    }

    fn is_constant(&self) -> bool {
        self.interpolation != Interpolation::CubicSpline
            && self.values.chunks(self.width).all(|value| value == &self.values[..self.width])
    }

    pub fn width(&self) -> usize {
        self.width
    }

    /// How many keys are at this time or before it.
    #[inline]
    fn keys_until(&self, time: f64) -> usize {
        let guess = ((time - f64::from(self.times[0])) * self.keys_per_second) as usize;
        match self.times.get(guess..) {
            Some(&[key, next, ..]) if f64::from(key) <= time && time < f64::from(next) => guess + 1,
            _ => self.times.partition_point(|&key| f64::from(key) <= time),
        }
    }

    #[inline]
    fn place(&self, time: f64) -> Place {
        let next = self.keys_until(time);
        if next == 0 || next == self.times.len() || self.interpolation == Interpolation::Step {
            return Place::At(next.saturating_sub(1));
        }
        let (start, end) = (f64::from(self.times[next - 1]), f64::from(self.times[next]));
        Place::After { key: next - 1, share: (time - start) / (end - start), seconds: end - start }
    }

    /// `read` makes a value of the numbers that it starts with, and `blend` is linear interpolation.
    #[inline]
    fn sample(&self, time: f64, read: impl Fn(&[f32]) -> DVec4, blend: impl Fn(DVec4, DVec4, f64) -> DVec4) -> DVec4 {
        let element = |index: usize| read(&self.values[index * self.width..]);
        let is_cubic = self.interpolation == Interpolation::CubicSpline;
        match self.place(time) {
            Place::At(key) if is_cubic => element(3 * key + 1),
            Place::At(key) => element(key),
            Place::After { key, share, seconds } if is_cubic => {
                let [from, leaving, arriving, to] = [1, 2, 3, 4].map(|offset| element(3 * key + offset));
                let rest = 1.0 - share;
                from.lerp(to, (3.0 - 2.0 * share) * share * share)
                    + (leaving * rest - arriving * share) * (seconds * share * rest)
            }
            Place::After { key, share, .. } => blend(element(key), element(key + 1), share),
        }
    }

    #[inline]
    pub fn vector(&self, time: f64) -> DVec3 {
        let read = |numbers: &[f32]| DVec4::new(numbers[0].into(), numbers[1].into(), numbers[2].into(), 0.0);
        self.sample(time, read, DVec4::lerp).truncate()
    }

    #[inline]
    pub fn rotation(&self, time: f64) -> DQuat {
        let read =
            |numbers: &[f32]| DVec4::new(numbers[0].into(), numbers[1].into(), numbers[2].into(), numbers[3].into());
        DQuat::from_vec4(self.sample(time, read, along_arc).normalize_or(DVec4::W))
    }

    /// One of the numbers of the value, such as one morph target's weight.
    pub fn number(&self, index: usize, time: f64) -> f64 {
        self.sample(time, |numbers| DVec4::splat(numbers[index].into()), DVec4::lerp).x
    }
}

/// Spherical interpolation of two quaternions, the short way round. The result is still to be normalised.
#[inline]
pub fn along_arc(from: DVec4, to: DVec4, share: f64) -> DVec4 {
    let cosine = from.dot(to);
    let to = if cosine < 0.0 { -to } else { to };
    if cosine.abs() > NEARLY_PARALLEL {
        return from.lerp(to, share);
    }
    let angle = libm::acos(cosine.abs());
    from * libm::sin((1.0 - share) * angle) + to * libm::sin(share * angle)
}

#[cfg(test)]
mod tests {
    use softbox_import::gltf::Property;

    use super::*;

    fn curve(interpolation: Interpolation, values: &[f32]) -> Curve {
        let times = vec![1.0, 3.0];
        Curve::new(Track { node: None, property: Property::Weights, interpolation, times, values: values.into() })
            .unwrap()
    }

    #[test]
    fn each_interpolation_follows_the_specification_and_holds_its_ends() {
        let at_times = |curve: Curve| [0.0, 1.0, 1.5, 3.0, 9.0].map(|time| curve.number(0, time));
        assert_eq!(at_times(curve(Interpolation::Step, &[2.0, 6.0])), [2.0, 2.0, 2.0, 6.0, 6.0]);
        assert_eq!(at_times(curve(Interpolation::Linear, &[2.0, 6.0])), [2.0, 2.0, 3.0, 6.0, 6.0]);
        // (2t³ − 3t² + 1)·2 + 2(t³ − 2t² + t)·8 + (3t² − 2t³)·6 + 2(t³ − t²)·4, at t = 1/4.
        let cubic = curve(Interpolation::CubicSpline, &[99.0, 2.0, 8.0, 4.0, 6.0, 99.0]);
        assert_eq!(at_times(cubic), [2.0, 2.0, 4.5, 6.0, 6.0]);
    }

    #[test]
    fn keys_need_not_be_evenly_spaced() {
        let (times, values) = (vec![0.0, 0.5, 0.5, 1.0, 8.0], vec![0.0, 1.0, 5.0, 6.0, 13.0]);
        let track =
            Track { node: None, property: Property::Weights, interpolation: Interpolation::Linear, times, values };
        let uneven = Curve::new(track).unwrap();
        assert_eq!([0.25, 0.5, 0.75, 4.5].map(|time| uneven.number(0, time)), [0.5, 5.0, 5.5, 9.5]);
    }

    #[test]
    fn a_rotation_turns_evenly_and_the_short_way() {
        let far = -DQuat::from_rotation_y(2.0).as_quat();
        let turn = curve(Interpolation::Linear, &[[0.0, 0.0, 0.0, 1.0], far.to_array()].concat());
        assert!(turn.rotation(1.5).abs_diff_eq(DQuat::from_rotation_y(0.5), 1e-6));
    }
}
