//! Times every verb, and every action of the editor, on new scenes of several sizes.
//!
//! `cargo bench -- [verbs] [actions] [growth] [crowd] [SEED]` runs some of the parts, or repeats a run.

mod scenes;

use std::{
    fs,
    path::Path,
    process::{Command, Stdio},
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};

const PARTS: [&str; 4] = ["verbs", "actions", "growth", "crowd"];
const TOWNS: [usize; 2] = [1000, 100_000];
const CHASERS: usize = 200;
/// `{}` is the name of a scene. Some read what an earlier one wrote.
const VERBS: [&str; 16] = [
    "check {}.toml",
    "render {}.toml --samples 1 --out {}.png",
    "render {}.toml --out {}.png",
    "render {}.toml --plan 1 --out {}.png",
    "inspect {}.toml",
    "inspect {}.toml --json",
    "run {}.toml --seconds 1",
    "bench {}.toml",
    "convert {}.toml {}-all.toml --collect",
    "convert {}.toml {}.glb",
    "convert {}.toml {}.gltf",
    "convert {}.toml {}.obj",
    "check {}.glb",
    "check {}.obj",
    "bench {}.toml --play 1",
    "bench {}.toml --window",
];

fn softbox(folder: &Path, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_softbox"));
    command.args(arguments.split(' ')).current_dir(folder);
    command
}

/// Only Linux tells.
fn peak_megabytes(process: u32) -> Option<u64> {
    let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let kilobytes = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?.trim().trim_end_matches(" kB");
    Some(kilobytes.parse::<u64>().ok()? / 1024)
}

fn time(folder: &Path, arguments: &str) -> Result<()> {
    let (started, mut peak) = (Instant::now(), None);
    let mut process = softbox(folder, arguments).stdout(Stdio::null()).spawn()?;
    while process.try_wait()?.is_none() {
        peak = peak.max(peak_megabytes(process.id()));
        std::thread::sleep(Duration::from_millis(2));
    }
    let memory = peak.map(|peak| format!("{peak} MB")).unwrap_or_default();
    let outcome = if process.wait()?.success() { "" } else { "  FAILED" };
    println!("{:>7.2} s{memory:>10}  {arguments}{outcome}", started.elapsed().as_secs_f64());
    Ok(())
}

fn growth(folder: &Path, random: &mut fastrand::Rng) -> Result<()> {
    for scale in [1, 10] {
        let files = [
            (format!("town-{}.toml", 100_000 * scale), scenes::town(100_000 * scale, random)?),
            (format!("chain-{}.toml", 10_000 * scale), scenes::chain(10_000 * scale)),
            (format!("triangles-{}.obj", 1_000_000 * scale), scenes::terrain(1_000_000 * scale, random)?),
        ];
        for (name, text) in files {
            fs::write(folder.join(&name), text)?;
            let verbs = [
                "render {} --samples 1 --out a.png",
                "inspect {} --json",
                "run {} --seconds 0.1",
                "convert {} {}.glb",
                "check {}.glb",
            ];
            verbs.into_iter().try_for_each(|verb| time(folder, &verb.replace("{}", &name)))?;
        }
    }
    Ok(())
}

fn main() -> Result<()> {
    let words: Vec<_> = std::env::args().skip(1).collect();
    let is_named = |part: &str| words.iter().any(|word| word == part);
    let is_wanted = |part: &str| is_named(part) || !PARTS.into_iter().any(is_named);
    let seed = words.iter().find_map(|word| word.parse().ok()).unwrap_or_else(|| fastrand::u64(..10_000));
    let (folder, mut random) = (Path::new(env!("CARGO_TARGET_TMPDIR")).join("bench"), fastrand::Rng::with_seed(seed));
    println!("Seed {seed}. The scenes are in {}", folder.display());
    scenes::write_assets(&folder)?;
    for (size, town) in TOWNS.map(|size| (size, format!("town-{size}"))) {
        fs::write(folder.join(&town).with_extension("toml"), scenes::town(size, &mut random)?)?;
        if is_wanted("verbs") {
            VERBS.into_iter().try_for_each(|verb| time(&folder, &verb.replace("{}", &town)))?;
        }
        if is_wanted("actions") {
            println!("\nThe editor's actions in {town}");
            ensure!(
                softbox(&folder, &format!("bench {town}.toml --actions --size 1600x960")).status()?.success(),
                "they failed"
            );
            for dragged in ["1", "all"] {
                println!("\nA drag of {dragged} in {town}");
                let mut drag = softbox(&folder, &format!("bench {town}.toml --drag {dragged} --size 1600x960"));
                ensure!(drag.status()?.success(), "it failed");
            }
        }
    }
    if is_wanted("verbs") {
        ["types", "schema", "completions bash"].into_iter().try_for_each(|verb| time(&folder, verb))?;
    }
    if is_wanted("crowd") {
        println!("\n{CHASERS} animated characters chase the player");
        fs::write(folder.join("crowd.toml"), scenes::crowd(CHASERS, &mut random)?)?;
        ensure!(softbox(&folder, "bench crowd.toml --play 900").status()?.success(), "it failed");
    }
    if is_wanted("growth") {
        growth(&folder, &mut random)?;
    }
    Ok(())
}
