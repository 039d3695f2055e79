use std::path::PathBuf;

use anyhow::{Result, anyhow, ensure};
use clap::{Args, ValueEnum};
use softbox_assets::{WouldReplace, extension_of, is_scene};
use softbox_document::{Consent, ExportOptions, OutsideFiles, Session};
use softbox_formats::{Exporter, exportable_formats, quake::UNITS_PER_METRE};

use super::{Context, numbers::number_in, report};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Up {
    Y,
    Z,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Preset {
    /// Adds Godot's collision suffixes to the names of meshes
    Godot,
}

#[derive(Args)]
pub struct Convert {
    /// A scene or model
    input: PathBuf,
    #[arg(value_parser = parse_output, help = format!("A {} file", exportable_formats()))]
    output: PathBuf,
    /// Suit the output to an engine
    #[arg(long, ignore_case = true)]
    preset: Option<Preset>,
    /// With a .toml output, copy all the files that it uses into a folder beside it
    #[arg(long)]
    collect: bool,
    /// Give each part of a model or prefab an entity of its own
    #[arg(long)]
    unpack: bool,
    /// Metres to each of the input's units, such as 0.01 for centimetres [default: 1, or 1/32 for a Quake map]
    #[arg(long, value_name = "METRES", value_parser = number_in(1e-9..=1e9))]
    scale: Option<f64>,
    /// The input's up axis
    #[arg(long, default_value = "y", ignore_case = true)]
    up: Up,
    /// Replace a file that softbox did not export, or that has been changed since
    #[arg(long)]
    force: bool,
    /// Take in files from outside the scene's folder that it does not show, and buffers from outside their models' folders
    #[arg(long)]
    allow_outside: bool,
}

fn parse_output(text: &str) -> Result<PathBuf> {
    ensure!(Exporter::of(text.as_ref()).is_some(), "it must end in {}", exportable_formats());
    Ok(text.into())
}

impl Convert {
    pub fn run(self, context: &Context) -> Result<bool> {
        if self.collect && !is_scene(&self.output) {
            report::wrong_call("--collect is for a .toml output".into());
        }
        let progress = report::progress("Reading");
        let document = context.load(&self.input)?;
        let was_clean = progress.suspend(|| report::scene_problems(&document))?;
        ensure!(!document.shows_a_missing_model(), "nothing was written");
        // The process is about to end, and freeing a large scene would only delay that.
        let session = Box::leak(Box::new(Session::new(document)));
        session.select(session.document.entities().map(|(key, _)| key).collect());
        // A map has been turned and scaled already.
        let is_map = extension_of(&self.input) == "map";
        let scale = self.scale.map_or(1.0, |scale| scale * if is_map { UNITS_PER_METRE } else { 1.0 });
        if scale != 1.0 || (self.up == Up::Z && !is_map) {
            session.convert_scene_units(scale, self.up == Up::Z && !is_map)?;
        }
        if self.unpack
            && session.selection().keys().iter().any(|&key| session.document.get::<softbox_scene::Model>(key).is_some())
        {
            session.unpack()?;
            if was_clean {
                progress.suspend(|| report::scene_problems(&session.document))?;
            }
        }
        let options = ExportOptions {
            only: None,
            for_godot: self.preset == Some(Preset::Godot),
            collects: self.collect,
            consent: Consent { to_replace: self.force, to_outside_files: self.allow_outside },
        };
        let export = session.document.export(&self.output, options)?;
        progress.set_message("Writing");
        progress.set_length(export.steps() as u64);
        let written = export.write(&context.loader, &|step| progress.set_position(step as u64)).map_err(with_flag)?;
        drop(progress);
        for note in written.notes {
            eprintln!("note: {note}");
        }
        ensure!(
            !written.is_incomplete,
            "{} was written, but lacks what the problems above name",
            self.output.display()
        );
        Ok(true)
    }
}

/// Names the flag that gives the consent which an export lacked.
fn with_flag(error: anyhow::Error) -> anyhow::Error {
    if error.is::<WouldReplace>() {
        anyhow!("{error}. Choose another name, or replace it with --force")
    } else if error.is::<OutsideFiles>() {
        anyhow!("{error}\nNothing was written. If they may go in, add --allow-outside")
    } else {
        error
    }
}
