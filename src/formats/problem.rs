use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

/// Something wrong with a piece of text.
#[derive(Clone, Debug, PartialEq)]
pub struct Flaw {
    pub message: String,
    pub help: Option<String>,
    /// In bytes.
    pub span: Range<usize>,
    /// The text could not be read at all, so what it describes is missing.
    pub is_fatal: bool,
}

impl Flaw {
    pub fn new(span: Range<usize>, message: impl Into<String>) -> Self {
        Self { message: message.into(), help: None, span, is_fatal: false }
    }

    pub fn with_help(self, help: Option<String>) -> Self {
        Self { help, ..self }
    }

    pub fn of_syntax(error: &toml::de::Error) -> Self {
        const PATHS: &str = "in a path, write / for \\ or put it in 'single quotes'";
        let hints =
            [("escape", PATHS), ("unicode value", PATHS), ("recursion", "lists and tables can be at most 80 deep")];
        let help =
            hints.into_iter().find(|(cause, _)| error.message().contains(cause)).map(|(_, hint)| hint.to_owned());
        Self { message: error.message().to_owned(), help, span: error.span().unwrap_or_default(), is_fatal: true }
    }

    /// `text` starts at `first_line` of the file.
    pub fn locate(&self, file: &str, text: &str, first_line: usize) -> Problem {
        let start = text.floor_char_boundary(self.span.start);
        let line_start = text[..start].rfind('\n').map_or(0, |newline| newline + 1);
        let line = text[line_start..].lines().next().unwrap_or_default();
        let [start, end] = [start, self.span.end.max(start)].map(|at| line.floor_char_boundary(at - line_start));
        let place = Place {
            line: first_line + text[..line_start].matches('\n').count(),
            column: line[..start].chars().count() + 1,
            text: line.to_owned(),
            span: start..end,
        };
        Problem {
            file: file.to_owned(),
            place: Some(place.into()),
            message: self.message.clone(),
            help: self.help.clone(),
        }
    }
}

/// Something wrong with a file, ready to show.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Problem {
    pub file: String,
    #[serde(flatten)]
    pub place: Option<Box<Place>>,
    pub message: String,
    pub help: Option<String>,
}

#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Place {
    /// From 1, as is `column`.
    pub line: usize,
    pub column: usize,
    #[serde(skip)]
    text: String,
    #[serde(skip)]
    span: Range<usize>,
}

impl Problem {
    pub fn in_file(file: impl Into<String>, message: impl ToString) -> Self {
        Self { file: file.into(), place: None, message: message.to_string(), help: None }
    }

    /// The message with its line quoted and marked, in terminal colours.
    pub fn report(&self) -> String {
        let title = Group::with_title(Level::ERROR.primary_title(&self.message));
        let group = match self.place.as_deref() {
            Some(Place { line, text, span, .. }) => {
                let mark = AnnotationKind::Primary.span(span.clone());
                title.element(Snippet::source(text).path(&self.file).line_start(*line).annotation(mark))
            }
            None => title.element(Origin::path(&self.file)),
        };
        Renderer::styled().render(&[group.elements(self.help.iter().map(|help| Level::HELP.message(help)))])
    }
}

impl std::fmt::Display for Problem {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{}", self.file)?;
        self.place.iter().try_for_each(|place| write!(f, ":{}", place.line))?;
        write!(f, ": {}", self.message)?;
        self.help.iter().try_for_each(|help| write!(f, " ({help})"))
    }
}

impl std::error::Error for Problem {}

/// Asks about the choice that is most like `word`, if one is close.
pub fn suggestion<'a>(word: &str, choices: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let word: String = word.chars().take(64).flat_map(char::to_lowercase).collect();
    let scored = choices.into_iter().map(|choice| (strsim::jaro_winkler(&word, &choice.to_lowercase()), choice));
    let best = scored.filter(|(score, _)| *score > 0.8).max_by(|a, b| a.0.total_cmp(&b.0).then(b.1.cmp(a.1)));
    best.map(|(_, choice)| format!("did you mean `{choice}`?"))
}
