//! Tests that read this crate's source, and keep its modules pointing one way.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

/// A module's path from the root of the crate, or an item's.
type ModulePath = Vec<String>;

/// Names, `::`, and the marks that shape a `use`. Comments and a module's own tests are left out.
fn tokens(source: &str) -> Vec<String> {
    let code = source.split("#[cfg(test)]\nmod tests").next().unwrap_or_default();
    let mut spaced = String::new();
    for line in code.lines() {
        for letter in line.split("//").next().unwrap_or_default().chars() {
            if letter.is_alphanumeric() || letter == '_' {
                spaced.push(letter);
            } else {
                spaced.extend([' ', letter, ' ']);
            }
        }
        spaced.push(' ');
    }
    spaced.replace(":  :", "::").split_whitespace().map(String::from).collect()
}

/// Reads a path, or a tree of them in braces, and returns the tokens after it.
fn read_tree<'a>(mut tokens: &'a [String], mut path: ModulePath, found: &mut Vec<ModulePath>) -> &'a [String] {
    while let [first, rest @ ..] = tokens {
        tokens = rest;
        match first.as_str() {
            "{" => {
                while tokens[0] != "}" {
                    tokens = read_tree(tokens, path.clone(), found);
                    let end = tokens.iter().position(|token| token == "," || token == "}").unwrap();
                    tokens = &tokens[end + usize::from(tokens[end] == ",")..];
                }
                return &tokens[1..];
            }
            "crate" => path.clear(),
            "super" => _ = path.pop(),
            "self" => {}
            name => path.push(name.into()),
        }
        match tokens {
            [next, rest @ ..] if next == "::" => tokens = rest,
            _ => break,
        }
    }
    found.push(path);
    tokens
}

/// Every path in a module's source that starts with one of `starts`.
fn paths_in(module: &ModulePath, source: &str, starts: &[&str]) -> Vec<ModulePath> {
    let tokens = tokens(source);
    let mut rest = &tokens[..];
    let mut found = Vec::new();
    while let [first, second, ..] = rest {
        if second == "::" && starts.contains(&first.as_str()) {
            rest = read_tree(rest, module.clone(), &mut found);
        } else {
            rest = &rest[1..];
        }
    }
    found
}

fn read_modules(folder: &Path, module: &ModulePath, sources: &mut BTreeMap<ModulePath, String>) {
    for entry in std::fs::read_dir(folder).unwrap() {
        let file = entry.unwrap().path();
        let mut path = module.clone();
        let stem = file.file_stem().unwrap().to_str().unwrap();
        if !["mod", "lib"].contains(&stem) {
            path.push(stem.into());
        }
        if file.is_dir() {
            read_modules(&file, &path, sources);
        } else if stem != "import_rules" {
            sources.insert(path, std::fs::read_to_string(file).unwrap().replace('\r', ""));
        }
    }
}

/// For each module, the modules that it imports from. An import that leaves a folder counts for the whole folder, so
/// each entry is between two children of one parent.
fn imports(sources: &BTreeMap<ModulePath, String>) -> BTreeMap<String, BTreeSet<String>> {
    let root = ModulePath::new();
    let top_modules: Vec<&str> = sources.keys().filter_map(|module| Some(module.first()?.as_str())).collect();
    let exports = paths_in(&root, &sources[&root], &top_modules);
    let mut graph = BTreeMap::<String, BTreeSet<String>>::new();
    for (module, source) in sources {
        for mut path in paths_in(module, source, &["crate", "super"]) {
            if let Some(export) = exports.iter().find(|export| export.last() == path.first()) {
                path.clone_from(export);
            }
            let shared = module.iter().zip(&path).take_while(|(a, b)| a == b).count();
            if let (Some(from), Some(to)) = (module.get(..=shared), path.get(..=shared))
                && sources.contains_key(to)
            {
                graph.entry(from.join("::")).or_default().insert(to.join("::"));
            }
        }
    }
    graph
}

/// The modules that are in a cycle, or import from one.
fn in_cycles(mut graph: BTreeMap<String, BTreeSet<String>>) -> Vec<String> {
    loop {
        let left: BTreeSet<String> = graph.keys().cloned().collect();
        graph.retain(|_, imported| !imported.is_disjoint(&left));
        if graph.len() == left.len() {
            return left.into_iter().collect();
        }
    }
}

fn own_imports() -> BTreeMap<String, BTreeSet<String>> {
    let mut sources = BTreeMap::new();
    read_modules(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), &ModulePath::new(), &mut sources);
    imports(&sources)
}

#[test]
fn no_modules_import_each_other_in_a_cycle() {
    assert_eq!(in_cycles(own_imports()), [""; 0]);
}

#[test]
fn tools_panels_and_actions_know_neither_the_shell_nor_each_other() {
    let graph = own_imports();
    for group in ["tools", "panels", "actions"] {
        assert!(graph[group].contains("context"), "{group}");
        for other in ["shell", "dialogs", "tools", "panels", "actions"] {
            assert!(!graph[group].contains(other), "{group} imports {other}");
        }
        for (module, siblings) in &graph {
            let is_member = module.rsplit_once("::").is_some_and(|(parent, _)| parent == group);
            assert!(!is_member, "{module} imports {siblings:?}");
        }
    }
}

#[test]
fn a_cycle_is_found_through_braces_folders_and_exports() {
    let cycle_among = |last: &str| {
        let sources = [
            (vec![], "pub use a::Thing;"),
            (vec!["a"], "use crate::{c::Low, b::{self as other, inner::Part}};"),
            (vec!["b"], "mod inner;"),
            (vec!["b", "inner"], last),
            (vec!["c"], "// crate::a::Thing"),
        ];
        let sources = sources.map(|(path, source)| (path.into_iter().map(String::from).collect(), source.into()));
        in_cycles(imports(&sources.into()))
    };
    assert_eq!(cycle_among("use crate::c::Low;"), [""; 0]);
    assert_eq!(cycle_among("use crate::Thing;"), ["a", "b"]);
    assert_eq!(cycle_among("fn f() { super::super::a::g() }"), ["a", "b"]);
}
