use std::fmt::Write;

use anyhow::Result;
use glam::DAffine3;

use crate::{
    formats::export::{Files, Images, Node, Originals},
    raster::{Alpha, Material, linear_to_srgb},
    scene::MOST_TRIANGLES,
};

/// OBJ has no quoting, so a name must not end a line, begin a comment or be split.
fn plain(name: &str) -> String {
    name.replace(|letter: char| letter.is_whitespace() || letter.is_control() || "#\\".contains(letter), "_")
}

/// Its name, its lines but for the texture's, and the number of its image with whether that has holes.
type Look = (String, String, Option<(usize, bool)>);

fn look_of(material: &Material, images: &mut Images) -> Look {
    let ([red, green, blue, alpha], glow) = (material.color.to_array(), material.emissive);
    let opacity = if material.alpha == Alpha::Blend { alpha } else { 1.0 };
    let lines =
        format!("Kd {red} {green} {blue}\nKs 0 0 0\nKe {} {} {}\nd {opacity}\nillum 1\n", glow.x, glow.y, glow.z);
    let image = material.texture.as_ref().map(|texture| {
        (images.number_of(&texture.image), material.alpha != Alpha::Opaque && !texture.image.is_opaque())
    });
    (plain(material.name.as_deref().filter(|name| !name.is_empty()).unwrap_or("material")), lines, image)
}

/// Everything is in the world's space. The library and the images have the output's name with more added.
pub fn write(nodes: &[Node], name: &str, originals: Originals, progress: &dyn Fn(usize)) -> Result<Files> {
    let counts = nodes.iter().filter_map(|node| node.geometry.as_ref()).map(|geometry| geometry.triangle_count());
    anyhow::ensure!(
        counts.sum::<usize>() <= MOST_TRIANGLES,
        "OBJ has no instances, so it would have more than {MOST_TRIANGLES} triangles: write glTF"
    );
    let stem = plain(name.rsplit_once('.').map_or(name, |(stem, _)| stem));
    let (mut text, mut images, mut worlds, mut first) =
        (format!("mtllib {stem}.mtl\n"), Images::default(), Vec::<DAffine3>::new(), 1);
    let (mut looks, mut taken) =
        (std::collections::BTreeMap::<Look, String>::new(), foldhash::HashMap::<String, usize>::default());
    let mut unique = |name: String| match *taken.entry(name.clone()).and_modify(|count| *count += 1).or_insert(0) {
        0 => name,
        count => format!("{name}.{count:03}"),
    };
    for (index, node) in nodes.iter().enumerate() {
        progress(index);
        worlds.push(node.parent.map_or(DAffine3::IDENTITY, |parent| worlds[parent]) * node.placement.matrix());
        let Some(geometry) = &node.geometry else { continue };
        writeln!(text, "o {}", unique(plain(if node.name.is_empty() { "object" } else { &node.name })))?;
        for (material, surface) in geometry.surfaces(&worlds[index]) {
            for (index, ((point, uv), normal)) in
                surface.positions.iter().zip(&surface.uvs).zip(&surface.normals).enumerate()
            {
                write!(text, "v {} {} {}", point.x, point.y, point.z)?;
                surface
                    .colors
                    .get(index)
                    .iter()
                    .flat_map(|color| color.truncate().to_array())
                    .try_for_each(|level| write!(text, " {:.4}", linear_to_srgb(level)))?;
                writeln!(text, "\nvt {} {}\nvn {} {} {}", uv.x, 1.0 - uv.y, normal.x, normal.y, normal.z)?;
            }
            writeln!(
                text,
                "usemtl {}",
                looks.entry(look_of(material, &mut images)).or_insert_with_key(|(name, ..)| unique(name.clone()))
            )?;
            for [a, b, c] in surface.triangles.iter().map(|corners| corners.map(|corner| first + corner as usize)) {
                writeln!(text, "f {a}/{a}/{a} {b}/{b}/{b} {c}/{c}/{c}")?;
            }
            first += surface.positions.len();
        }
    }
    let named = |(number, (kind, bytes))| (format!("{stem}-textures/{number}.{kind}"), bytes);
    let (mut files, mut library): (Files, _) =
        (images.encode(originals)?.into_iter().enumerate().map(named).collect(), String::new());
    for ((_, lines, image), name) in looks {
        write!(library, "\nnewmtl {name}\n{lines}")?;
        if let Some((number, has_holes)) = image {
            ["map_Kd", "map_d"][..1 + usize::from(has_holes)]
                .iter()
                .try_for_each(|key| writeln!(library, "{key} {}", files[number].0))?;
        }
    }
    files.extend([(format!("{stem}.mtl"), library.into_bytes()), (name.into(), text.into_bytes())]);
    Ok(files)
}
