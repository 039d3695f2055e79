//! What is wrong with a file, and where.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

/// Something wrong with a file.
///
/// A reader knows only the bytes of the text that it was given. [`Diagnostic::locate`] adds the file, line and column.
///
/// ```
/// use softbox_formats::Diagnostic;
///
/// let text = "name = 'Door'\nsolid = 3\n";
/// let found = Diagnostic::new(22..23, "`solid` must be a table").locate("level.toml", text, 1);
/// assert_eq!(found.to_string(), "level.toml:2: `solid` must be a table");
/// ```
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Diagnostic {
    /// Empty until it has been located.
    pub file: String,
    /// None until it has been located, or if it is about the whole file.
    #[serde(flatten)]
    pub place: Option<Box<Place>>,
    /// What is wrong.
    pub message: String,
    /// How to put it right.
    pub help: Option<String>,
    /// In bytes of the text that was read.
    #[serde(skip)]
    pub span: Range<usize>,
    /// The text could not be read at all, so what it describes is missing.
    #[serde(skip)]
    pub is_fatal: bool,
}

impl Diagnostic {
    /// For some bytes of a text.
    pub fn new(span: Range<usize>, message: impl Into<String>) -> Self {
        Self { file: String::new(), place: None, message: message.into(), help: None, span, is_fatal: false }
    }

    /// For a whole file.
    pub fn in_file(file: impl Into<String>, message: impl ToString) -> Self {
        Self { file: file.into(), ..Self::new(0..0, message.to_string()) }
    }

    /// Says how to put it right.
    pub fn with_help(self, help: Option<String>) -> Self {
        Self { help, ..self }
    }

    /// For text that is not valid TOML.
    pub fn of_syntax(error: &toml::de::Error) -> Self {
        const PATHS: &str = "in a path, write / for \\ or put it in 'single quotes'";
        let hints =
            [("escape", PATHS), ("unicode value", PATHS), ("recursion", "lists and tables can be at most 80 deep")];
        let help =
            hints.into_iter().find(|(cause, _)| error.message().contains(cause)).map(|(_, hint)| hint.to_owned());
        Self { help, is_fatal: true, ..Self::new(error.span().unwrap_or_default(), error.message()) }
    }

    /// `text` starts at `first_line` of the file. For many diagnostics in one text, [`Lines::locate`] is quicker.
    pub fn locate(&self, file: &str, text: &str, first_line: usize) -> Diagnostic {
        self.at(file, Lines::new(text, first_line).place(self.span.clone()))
    }

    pub(crate) fn at(&self, file: &str, place: Place) -> Self {
        Self { file: file.into(), place: Some(place.into()), ..self.clone() }
    }

    /// The message and its help, on one line.
    pub fn summary(&self) -> String {
        match &self.help {
            Some(help) => format!("{} ({help})", self.message),
            None => self.message.clone(),
        }
    }

    /// For a message that names the file already.
    pub fn summary_with_place(&self) -> String {
        match &self.place {
            Some(place) => format!("line {}, column {}: {}", place.line, place.column, self.summary()),
            None => self.summary(),
        }
    }

    /// The message with its line quoted and marked, in terminal colours.
    pub fn report(&self) -> String {
        self.report_as(Severity::Problem)
    }

    /// As [`Self::report`], with this heading.
    pub fn report_as(&self, severity: Severity) -> String {
        let level = match severity {
            Severity::Problem => Level::ERROR,
            Severity::Advice => Level::WARNING.with_name("advice"),
        };
        let title = Group::with_title(level.primary_title(&self.message));
        let group = match self.place.as_deref() {
            Some(place) => {
                let mark = AnnotationKind::Primary.span(place.span.clone());
                let snippet = Snippet::source(&place.text).line_start(place.line).annotation(mark);
                if place.starts_mid_line {
                    // A snippet would count the column from the start of the quote.
                    title.element(Origin::path(&self.file).line(place.line).char_column(place.column)).element(snippet)
                } else {
                    title.element(snippet.path(&self.file))
                }
            }
            None => title.element(Origin::path(&self.file)),
        };
        Renderer::styled().render(&[group.elements(self.help.iter().map(|help| Level::HELP.message(help)))])
    }
}

/// Turns byte offsets into lines and columns, in a time that does not depend on how long the text or its lines are.
pub struct Lines<'a> {
    text: &'a str,
    first_line: usize,
    starts: Vec<usize>,
    /// How many characters come before each stride of bytes.
    characters: Vec<usize>,
}

impl<'a> Lines<'a> {
    const STRIDE: usize = 256;
    /// How many bytes of a line are quoted on each side of a diagnostic's start.
    const MAX_QUOTED: usize = 160;

    /// `text` starts at `first_line` of its file.
    pub fn new(text: &'a str, first_line: usize) -> Self {
        let mut starts = vec![0];
        starts.extend(text.match_indices('\n').map(|(at, _)| at + 1));
        let mut characters = vec![0];
        for stride in text.as_bytes().chunks(Self::STRIDE) {
            characters.push(characters[characters.len() - 1] + count_characters(stride));
        }
        Self { text, first_line, starts, characters }
    }

    /// Gives each its file, line and column.
    pub fn locate(&self, file: &str, diagnostics: &[Diagnostic]) -> Vec<Diagnostic> {
        diagnostics.iter().map(|diagnostic| diagnostic.at(file, self.place(diagnostic.span.clone()))).collect()
    }

    /// Where some bytes of the text are.
    pub fn place(&self, span: Range<usize>) -> Place {
        let text = self.text;
        let index = self.starts.partition_point(|&start| start <= span.start) - 1;
        let line_start = self.starts[index];
        let line = &text[line_start..self.starts.get(index + 1).map_or(text.len(), |next| next - 1)];
        let line = line.strip_suffix('\r').unwrap_or(line);

        let start = line.floor_char_boundary(span.start - line_start);
        let quote_start = line.floor_char_boundary(start.saturating_sub(Self::MAX_QUOTED));
        let quote_end = line.floor_char_boundary(start + Self::MAX_QUOTED);
        let end = line.floor_char_boundary(span.end.saturating_sub(line_start)).clamp(start, quote_end);
        Place {
            line: self.first_line + index,
            column: self.characters_before(line_start + start) - self.characters_before(line_start) + 1,
            text: line[quote_start..quote_end].to_owned(),
            span: start - quote_start..end - quote_start,
            starts_mid_line: quote_start > 0,
        }
    }

    fn characters_before(&self, offset: usize) -> usize {
        let stride = offset / Self::STRIDE;
        self.characters[stride] + count_characters(&self.text.as_bytes()[stride * Self::STRIDE..offset])
    }
}

/// The characters that start in some bytes of UTF-8, which may be cut anywhere.
fn count_characters(bytes: &[u8]) -> usize {
    bytes.iter().filter(|&&byte| byte & 0xc0 != 0x80).count()
}

/// How much a finding matters.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Severity {
    /// Something is wrong, and a verb exits with 1.
    Problem,
    /// Something is probably a mistake, but may be meant. It fails nothing.
    Advice,
}

/// A position in a file.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Place {
    /// From 1, as is `column`.
    pub line: usize,
    /// In characters.
    pub column: usize,
    /// The line, or of a long one the part round the diagnostic.
    #[serde(skip)]
    text: String,
    #[serde(skip)]
    span: Range<usize>,
    #[serde(skip)]
    starts_mid_line: bool,
}

impl std::fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{}", self.file)?;
        if let Some(place) = &self.place {
            write!(f, ":{}", place.line)?;
        }
        write!(f, ": {}", self.summary())
    }
}

impl std::error::Error for Diagnostic {}

/// Asks about the choice that is most like `word`, if one is close.
pub fn suggestion<'a>(word: &str, choices: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let word: String = word.chars().take(64).flat_map(char::to_lowercase).collect();
    let scored = choices.into_iter().map(|choice| (strsim::jaro_winkler(&word, &choice.to_lowercase()), choice));
    let best = scored.filter(|(score, _)| *score > 0.8).max_by(|a, b| a.0.total_cmp(&b.0).then(b.1.cmp(a.1)));
    best.map(|(_, choice)| format!("did you mean `{choice}`?"))
}

/// Makes suggestions from lists that grow with the file, and stops before many mistakes could take quadratic time.
#[derive(Default)]
pub struct Suggestions {
    comparisons: usize,
}

impl Suggestions {
    const MAX_COMPARISONS: usize = 200_000;

    /// As [`suggestion`], until too many words have been compared.
    pub fn suggest<'a>(&mut self, word: &str, choices: impl IntoIterator<Item = &'a str>) -> Option<String> {
        if self.comparisons >= Self::MAX_COMPARISONS {
            return None;
        }
        suggestion(word, choices.into_iter().inspect(|_| self.comparisons += 1))
    }
}
