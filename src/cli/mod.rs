//! The command line: a file for each verb.

mod action_bench;
mod bench;
mod check;
mod convert;
mod drag_bench;
mod edit_bench;
mod editor;
mod headless_editor;
mod image_writer;
mod inspect;
mod inspect_report;
mod moment;
mod numbers;
mod play;
mod pose;
mod render;
mod report;
mod screen;

use std::{
    num::NonZeroUsize,
    path::{Path, PathBuf},
    process::ExitCode,
    sync::Arc,
};

use anyhow::Result;
use clap::{Args, Parser, Subcommand};
use softbox_assets::{Loader, SceneSource};
use softbox_document::Document;
use softbox_editor::Extensions;
use softbox_formats::Diagnostic;
use softbox_render::{SimdLevel, start_threads};
use softbox_scene::Registry;

/// A 3D sandbox that needs no GPU. With no verb, it opens the editor.
#[derive(Parser)]
#[command(
    name = "softbox",
    version,
    override_usage = "softbox [OPTIONS] [FILE]\n       softbox <COMMAND> [OPTIONS] <FILE>"
)]
struct Cli {
    #[command(subcommand)]
    verb: Option<Verb>,
    #[arg(help = format!("What to open: softbox opens {}. Without one, the built-in demo", softbox_formats::openable_formats()))]
    file: Option<PathBuf>,
    #[command(flatten)]
    machine: Machine,
}

#[derive(Args)]
struct Machine {
    /// How many threads draw [default: every core]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// avx512, avx2, sse4.2, neon or baseline [default: the best that this processor has]
    #[arg(long, global = true, value_name = "LEVEL")]
    simd: Option<SimdLevel>,
    /// A folder of the textures or WADs that a Quake map uses. Give it again for another
    #[arg(long, global = true, value_name = "DIR", value_parser = parse_folder)]
    textures: Vec<PathBuf>,
}

fn parse_folder(text: &str) -> Result<PathBuf> {
    anyhow::ensure!(Path::new(text).is_dir(), "there is no such folder");
    Ok(text.into())
}

#[derive(Subcommand)]
enum Verb {
    /// Draw a picture; needs no display
    Render(render::Render),
    /// Time frames; needs no display
    Bench(bench::Bench),
    /// List entities with their world matrices and bounds, and say why each is or is not seen
    Inspect(inspect::Inspect),
    /// Report every problem in some files; change nothing
    Check(check::Check),
    /// Write a scene or model as glTF, OBJ or a scene file
    Convert(convert::Convert),
    /// Play a scene in a window, without the editor
    Play {
        /// A scene or model
        file: PathBuf,
    },
    /// Play with no display, as fast as it can, then report as inspect does
    Run(play::Run),
    /// Print the type definitions that text editors use to complete scripts
    Types,
    /// Print a JSON schema, with which text editors complete and check scene files
    Schema,
    /// Print a script that completes this command in a shell
    Completions { shell: clap_complete::Shell },
}

/// What every verb needs to open a scene.
struct Context {
    registry: Arc<Registry>,
    simd: SimdLevel,
    loader: Loader,
    texture_folders: Vec<PathBuf>,
    extensions: Extensions,
}

impl Context {
    fn load(&self, path: &Path) -> Result<Document, Diagnostic> {
        Ok(Document::load(self.source(path)?, self.registry.clone(), self.simd, &self.loader))
    }

    fn source(&self, path: &Path) -> Result<SceneSource, Diagnostic> {
        SceneSource::open_with(path, &self.loader)
    }

    /// Reports the scene's problems, and says whether it has none. It fails if part of the scene is unreadable.
    fn open(&self, path: &Path) -> Result<(&'static mut Document, bool)> {
        let document = self.load(path)?;
        let is_clean = report::scene_problems(&document)?;
        // The process is about to end, and freeing a large scene would only delay that.
        Ok((Box::leak(Box::new(document)), is_clean))
    }
}

/// Runs softbox with the process's arguments, and these components.
pub fn main(registry: Registry) -> ExitCode {
    main_with_editor(registry, Extensions::default())
}

/// As [`main`], with these tools, panels and actions in the editor.
pub fn main_with_editor(registry: Registry, extensions: Extensions) -> ExitCode {
    refuse_misspelt_verb();
    let cli = Cli::parse();
    if let (Some(_), Some(file)) = (&cli.verb, &cli.file) {
        report::wrong_call(format!("the file `{}` must come after the verb", file.display()));
    }
    match run(cli, registry, extensions) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            report::error(&error);
            ExitCode::FAILURE
        }
    }
}

/// It would be taken for a file to open.
fn refuse_misspelt_verb() {
    let first = std::env::args_os().nth(1).and_then(|word| word.into_string().ok());
    let Some(word) = first.filter(|word| word.chars().all(char::is_alphabetic) && !Path::new(word).exists()) else {
        return;
    };
    let command = <Cli as clap::CommandFactory>::command();
    let verbs = || command.get_subcommands().map(clap::Command::get_name).chain(["help"]);
    if verbs().all(|verb| verb != word) {
        let help = softbox_formats::suggestion(&word, verbs())
            .unwrap_or_else(|| format!("they are {}", verbs().collect::<Vec<_>>().join(", ")));
        report::wrong_call(format!("there is no verb or file `{word}`: {help}"));
    }
}

/// Whether all went well.
fn run(cli: Cli, registry: Registry, extensions: Extensions) -> Result<bool> {
    start_threads(cli.machine.threads.and_then(|count| NonZeroUsize::new(count.into())))?;
    let registry = Arc::new(registry);
    let texture_folders = cli.machine.textures;
    let mut loader = Loader::with_texture_folders(registry.clone(), &texture_folders);
    if matches!(cli.verb, Some(Verb::Check(_))) {
        loader = loader.without_tangents();
    }
    let context = Context { loader, texture_folders, extensions, registry, simd: cli.machine.simd.unwrap_or_default() };
    match cli.verb {
        Some(Verb::Render(render)) => render.run(&context),
        Some(Verb::Bench(bench)) => bench.run(&context),
        Some(Verb::Inspect(inspect)) => inspect.run(&context),
        Some(Verb::Check(check)) => check.run(&context),
        Some(Verb::Play { file }) => play::in_window(context, &file),
        Some(Verb::Convert(convert)) => convert.run(&context),
        Some(Verb::Schema) => {
            report::output(format!("{:#}", softbox_formats::scene::json_schema(&context.registry))).map(|()| true)
        }
        Some(Verb::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut <Cli as clap::CommandFactory>::command(), "softbox", &mut script);
            report::output(String::from_utf8(script)?).map(|()| true)
        }
        Some(Verb::Run(run)) => run.run(&context),
        Some(Verb::Types) => {
            report::output(softbox_play::type_definitions(&context.registry).trim_end()).map(|()| true)
        }
        None => editor::run(&context, cli.file),
    }
}
