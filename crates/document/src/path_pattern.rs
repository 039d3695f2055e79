//! The paths that a script's strings could make.

use std::path::Path;

use softbox_assets::kind_of_file;

/// Pieces of a path in lower case, with anything between them. The last one ends it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct PathPattern(Vec<String>);

impl PathPattern {
    /// One for each string that ends in an asset's extension, with the strings that `..` joins before it.
    pub fn all_in(code: &str) -> Vec<Self> {
        let mut patterns = Vec::new();
        for line in code.lines() {
            let mut pieces = Vec::new();
            for (before, string) in strings_in(&line.to_lowercase()) {
                if !before.trim_end().ends_with("..") {
                    pieces.clear();
                } else if !before.trim_start().starts_with("..") {
                    pieces = vec![String::new()];
                }
                pieces.extend(fixed_pieces(&string.replace('\\', "/")));
                if kind_of_file(Path::new(&format!("file{string}"))).is_some() {
                    patterns.push(Self(pieces.clone()));
                }
            }
            // One path can be turned into any other.
            if line.contains("gsub") {
                patterns.push(Self(vec![String::new(), String::new()]));
            }
        }
        patterns
    }

    /// Whether it says more than the extension.
    pub fn is_specific(&self) -> bool {
        self.0.concat().rsplit_once('.').is_some_and(|(stem, _)| stem.contains(char::is_alphanumeric))
    }

    /// A script's paths may start from any folder above the file.
    pub fn fits(&self, file: &Path) -> bool {
        let path = file.to_string_lossy().to_lowercase().replace('\\', "/");
        let start = self.0[0].trim_start_matches("./").trim_start_matches("../");
        let first = format!("/{start}");
        let Some((last, middle)) = self.0[1..].split_last() else { return path.ends_with(&first) };
        let Some(mut rest) = path.strip_suffix(last.as_str()) else { return false };
        for piece in [&first].into_iter().chain(middle) {
            let Some((_, after)) = rest.split_once(piece.as_str()) else { return false };
            rest = after;
        }
        true
    }
}

/// Each string on a line, with the code between it and the string before.
fn strings_in(line: &str) -> Vec<(String, String)> {
    let mut strings = Vec::new();
    let mut rest = line;
    while let Some(open) = rest.find(['"', '\'', '`']).into_iter().chain(rest.find("[[")).min() {
        let (opening, closing) = if rest[open..].starts_with("[[") { (2, "]]") } else { (1, &rest[open..=open]) };
        let Some((string, after)) = rest[open + opening..].split_once(closing) else { break };
        strings.push((rest[..open].to_owned(), string.to_owned()));
        rest = after;
    }
    strings
}

/// What is left of a string between its `{holes}` and the likes of `%03d`, without a choice after `#`.
fn fixed_pieces(string: &str) -> Vec<String> {
    let mut pieces = vec![String::new()];
    let mut letters = string.chars();
    while let Some(letter) = letters.next() {
        match letter {
            '{' => _ = letters.find(|&letter| letter == '}'),
            '%' => _ = letters.find(char::is_ascii_alphabetic),
            '#' => break,
            _ => {
                pieces.last_mut().expect("there is always one").push(letter);
                continue;
            }
        }
        pieces.push(String::new());
    }
    pieces
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fits(code: &str, file: &str) -> bool {
        PathPattern::all_in(code).iter().any(|pattern| pattern.fits(Path::new(file)))
    }

    #[test]
    fn a_path_fits_the_strings_that_are_joined() {
        let ways = [
            r#"t = "../art/digit_" .. n .. ".png""#,
            "t = `../art/digit_{n}.PNG`",
            "t = ('art/digit_%02d.png'):format(n)",
            "t = folder .. 'digit_07.png'",
            "t = { 'a.png', [[../art/digit_07.png]] }",
        ];
        for code in ways {
            assert!(fits(code, "/game/art/digit_07.png"), "{code}");
            assert!(!fits(code, "/game/art/2026-03-14.png"), "{code}");
            assert!(!fits(code, "/game/art/digit_07.jpg"), "{code}");
        }
        assert!(fits("t = name .. '.png'", "/game/any.png"));
        assert!(fits("t = 'kit.glb#Night'", "/game/kit.glb"));
        assert!(!fits("t = 'key.png'", "/game/monkey.png"));
        assert!(!fits("print('a map')", "/game/a.map"));
    }
}
