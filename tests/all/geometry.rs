use glam::{DAffine3, DMat3, DMat4, DVec3, DVec4, EulerRot};
use proptest::prelude::*;
use softbox::geometry::*;

use crate::common::*;

const ORDERS: [(RotationOrder, EulerRot); 6] = [
    (RotationOrder::Xyz, EulerRot::XYZ),
    (RotationOrder::Xzy, EulerRot::XZY),
    (RotationOrder::Yxz, EulerRot::YXZ),
    (RotationOrder::Yzx, EulerRot::YZX),
    (RotationOrder::Zxy, EulerRot::ZXY),
    (RotationOrder::Zyx, EulerRot::ZYX),
];

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn the_transposed_matrix_is_the_cameras_inverse(x in vector(3.0), y in vector(3.0), z in vector(3.0), eye in vector(1e3)) {
        let frame = CameraFrame::of_matrix(&DAffine3::from_cols(x, y, z, eye));
        let inverse = DAffine3::from_mat3_translation(frame.basis(), eye).inverse();
        prop_assert!(frame.world_to_camera().abs_diff_eq(inverse, 1e-9));
        prop_assert!((frame.basis().determinant() - 1.0).abs() < 1e-9);
    }

    #[test]
    fn plane_vectors_match_a_ray_cast(p in vector(10.0), m in vector(3.0), n in vector(3.0), x in -1.0..1.0, y in -1.0..1.0) {
        let ray = DVec3::new(x, y, -1.0);
        let system = DMat3::from_cols(m, n, -ray);
        prop_assume!(system.determinant().abs() > 0.05);
        let cast = system.inverse() * -p;
        let vectors = PlaneVectors::new(p.to_array(), m.to_array(), n.to_array());
        let over_c = |numerator: f64| numerator / dot(ray.to_array(), vectors.c);
        let found = [dot(ray.to_array(), vectors.a), dot(ray.to_array(), vectors.b), dot(p.to_array(), vectors.c)].map(over_c);
        prop_assert!(DVec3::from(found).abs_diff_eq(cast, 1e-7));
        let attribute = over_c(dot(ray.to_array(), vectors.numerator([5.0, 2.0, -3.0])));
        prop_assert!((attribute - (5.0 + 2.0 * cast.x - 3.0 * cast.y)).abs() < 1e-6);
    }

    #[test]
    fn rotations_agree_with_glam_and_can_be_read_back(degrees in vector(700.0), index in 0..6_usize) {
        let (order, euler) = ORDERS[index];
        let [a, b, c] = order.axes().map(|axis| degrees[axis].to_radians());
        prop_assert!(order.matrix(degrees).abs_diff_eq(DMat3::from_euler(euler, a, b, c), 1e-12));
        prop_assert!(order.angles_near(order.matrix(degrees), degrees + 3.0).abs_diff_eq(degrees, 1e-6));
    }
}

#[test]
fn right_angles_are_exact_and_gimbal_lock_keeps_its_angles() {
    assert_eq!(RotationOrder::Yxz.matrix(DVec3::new(0.0, 450.0, 0.0)) * DVec3::X, DVec3::NEG_Z);
    let locked = DVec3::new(90.0, 30.0, 20.0);
    assert!(RotationOrder::Yxz.angles_near(RotationOrder::Yxz.matrix(locked), locked).abs_diff_eq(locked, 1e-6));
}

#[test]
fn looking_straight_down_has_minus_z_up() {
    assert_eq!(CameraFrame::looking_along(DVec3::ZERO, DVec3::NEG_Y).v, DVec3::NEG_Z);
}

#[test]
fn a_projection_takes_the_frustums_corners_to_those_of_clip_space() {
    let corner = |projection: DMat4, point: [f64; 3]| projection.project_point3(point.into());
    let perspective = Lens::Perspective { fov_degrees: 90.0, near: 1.0, far: 5.0 }.projection(2.0);
    assert!(corner(perspective, [2.0, -1.0, -1.0]).abs_diff_eq(DVec3::new(1.0, -1.0, -1.0), 1e-12));
    assert!(corner(perspective, [-10.0, 5.0, -5.0]).abs_diff_eq(DVec3::new(-1.0, 1.0, 1.0), 1e-12));
    assert_eq!(perspective.row(3), DVec4::NEG_Z);
    let flat = Lens::Orthographic { height: 4.0, near: 1.0, far: 5.0 }.projection(2.0);
    assert!(corner(flat, [4.0, 2.0, -5.0]).abs_diff_eq(DVec3::ONE, 1e-12));
}
