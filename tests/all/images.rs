//! Images as they are read, and as they go into exports.

use std::path::Path;

use image::{ExtendedColorType, ImageEncoder, codecs};
use softbox::{
    formats::image::{can_be_exported, decode, size},
    render::DebugView,
};

use crate::{
    common::*,
    exchange::{difference, export},
};

const PRIVATE: &[u8] = b"GPS 51.5N";

fn contains(bytes: &[u8], part: &[u8]) -> bool {
    bytes.windows(part.len()).any(|window| window == part)
}

/// It is stored 32 × 16, red on the left and green on the right, with something private in its Exif block.
fn photo(mut encoder: impl ImageEncoder, orientation: u8) {
    let entry = [0x12, 0x01, 3, 0, 1, 0, 0, 0, orientation, 0, 0, 0];
    encoder.set_exif_metadata([b"II*\0\x08\0\0\0\x01\0", &entry[..], &[0; 4], PRIVATE].concat()).unwrap();
    let pixels = image::RgbImage::from_fn(32, 16, |x, _| if x < 16 { [255, 0, 0] } else { [0, 255, 0] }.into());
    encoder.write_image(&pixels, 32, 16, ExtendedColorType::Rgb8).unwrap();
}

/// A JPEG and a PNG. Each has something private after its end too.
fn photos(orientation: u8) -> [Vec<u8>; 2] {
    let mut jpeg = Vec::new();
    photo(codecs::jpeg::JpegEncoder::new(&mut jpeg), orientation);
    let mut png = Vec::new();
    photo(codecs::png::PngEncoder::new(&mut png), orientation);
    [jpeg, png].map(|bytes| [&bytes, PRIVATE].concat())
}

fn quad_with(folder: &Path, image: &[u8]) -> std::path::PathBuf {
    write(folder, "photo.jpg", image);
    write(folder, "a.toml", "[[entity]]\ntextured_quad.texture = 'photo.jpg'\n")
}

#[test]
fn a_photo_is_turned_as_its_exif_block_says() {
    for (orientation, sides, starts_red) in
        [(1, [32, 16], true), (2, [32, 16], false), (3, [32, 16], false), (6, [16, 32], true), (8, [16, 32], false)]
    {
        for bytes in photos(orientation) {
            let image = decode(&bytes).unwrap();
            assert_eq!(image.size().to_array(), sides);
            assert_eq!(size(&bytes).unwrap().to_array(), sides);
            assert_eq!(channels(image.pixels()[0])[0] > 200, starts_red, "{orientation}");
        }
    }
}

#[test]
fn an_export_shows_a_photo_alike_and_has_none_of_its_metadata() {
    for bytes in [1, 6].into_iter().flat_map(photos) {
        let folder = tempfile::tempdir().unwrap();
        let scene = quad_with(folder.path(), &bytes);
        let glb = export(&scene, "b.glb");
        assert_eq!(difference(&scene, &glb, 1.5, DebugView::Lit), 0.0);
        assert_eq!(difference(&scene, &export(&scene, "c.obj"), 1.5, DebugView::Lit), 0.0);
        let texture = std::fs::read_dir(folder.path().join("c-textures")).unwrap().next().unwrap().unwrap().path();
        for file in [glb, texture] {
            assert!(!contains(&std::fs::read(file).unwrap(), PRIVATE));
        }
    }
    assert!(photos(1).iter().all(|bytes| can_be_exported(bytes)));
}

#[test]
fn a_gltf_uses_a_photo_as_it_is_stored() {
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), "two colours.png", &photos(6)[0]);
    let source = write(folder.path(), "a.gltf", crate::gltf::square().to_string());
    let exported = export(&source, "b.glb");
    assert!(!contains(&std::fs::read(&exported).unwrap(), PRIVATE));
    for document in [open(&source), open(&exported)] {
        let model = softbox::scene::model_of(&document.world, document.entities().next().unwrap().1).unwrap();
        assert_eq!(model.materials()[0].texture.as_ref().unwrap().image.size().to_array(), [32, 16]);
    }
}

#[test]
fn a_cmyk_jpeg_is_exported_as_png() {
    let segment = |marker: u8, data: &[u8]| [&[0xff, marker, 0, data.len() as u8 + 2], data].concat();
    // A Huffman table whose only code, of one bit, means zero.
    let table = |class: u8| segment(0xc4, &[&[class, 1][..], &[0; 16]].concat());
    let jpeg = [
        vec![0xff, 0xd8],
        segment(0xee, b"Adobe\0\x64\0\0\0\0\0"),
        segment(0xdb, &[&[0][..], &[1; 64]].concat()),
        segment(0xc0, &[8, 0, 8, 0, 8, 4, 1, 0x11, 0, 2, 0x11, 0, 3, 0x11, 0, 4, 0x11, 0]),
        table(0x00),
        table(0x10),
        segment(0xda, &[4, 1, 0, 2, 0, 3, 0, 4, 0, 0, 63, 0]),
        vec![0, 0xff, 0xd9],
    ];
    let folder = tempfile::tempdir().unwrap();
    let scene = quad_with(folder.path(), &jpeg.concat());
    let exported = export(&scene, "b.glb");
    assert!(contains(&std::fs::read(&exported).unwrap(), b"image/png"));
    assert_eq!(difference(&scene, &exported, 1.5, DebugView::Lit), 0.0);
}
