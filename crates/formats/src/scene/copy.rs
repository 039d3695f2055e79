//! Gives a copy of a block its own id, name and parent. It only lexes, which is ten times as quick as a
//! [`BlockEditor`](super::BlockEditor), and gives the same text.

use std::{fmt::Write, ops::Range};

use toml_edit::Value;
use toml_parser::{Source, lexer::TokenKind};

use super::write::header_comment;

const HEADER: &str = "[[entity]]";

/// A line of TOML, or the lines of one value.
struct Statement<'a> {
    /// With its line end.
    span: Range<usize>,
    kind: Kind<'a>,
}

#[derive(PartialEq)]
enum Kind<'a> {
    /// A blank line or a comment.
    Filler,
    Header,
    /// A bare key with a string, and where that is.
    Text(&'a str, Range<usize>),
    /// Any other value. Of a dotted key, this is the first part.
    Other(&'a str),
    QuotedKey,
}

fn statements(text: &str) -> Vec<Statement<'_>> {
    let mut statements = Vec::with_capacity(16);
    let mut start = 0;
    let mut depth = 0_usize;
    let mut kind = Kind::Filler;
    let mut tokens_seen = 0;
    for token in Source::new(text).lex() {
        let span = token.span().start()..token.span().end();
        match token.kind() {
            TokenKind::Whitespace | TokenKind::Comment => continue,
            TokenKind::Newline | TokenKind::Eof if depth == 0 => {
                statements.push(Statement { span: start..span.end, kind: std::mem::replace(&mut kind, Kind::Filler) });
                start = span.end;
                tokens_seen = 0;
                continue;
            }
            TokenKind::LeftSquareBracket | TokenKind::LeftCurlyBracket => depth += 1,
            TokenKind::RightSquareBracket | TokenKind::RightCurlyBracket => depth = depth.saturating_sub(1),
            _ => {}
        }
        tokens_seen += 1;
        match (tokens_seen, token.kind(), &kind) {
            (1, TokenKind::LeftSquareBracket, _) => kind = Kind::Header,
            (1, TokenKind::Atom, _) => kind = Kind::Other(&text[span]),
            (1, ..) => kind = Kind::QuotedKey,
            (3, TokenKind::BasicString | TokenKind::LiteralString, &Kind::Other(key)) => kind = Kind::Text(key, span),
            (4, _, &Kind::Text(key, _)) => kind = Kind::Other(key),
            _ => {}
        }
    }
    statements
}

/// The text of a valid entity block with a new `id`, and with new strings for some keys that have strings.
/// None if one of those is missing or the block is spelled unusually, and so needs an editor.
///
/// ```
/// use softbox_formats::scene::text_of_copy;
///
/// let copy = text_of_copy("[[entity]]\nid = \"a\"\nname = \"Wall\"\n", "b", &[("name", "Wall 2")]);
/// assert_eq!(copy.unwrap(), "\n[[entity]] # b\nname = \"Wall 2\"\nid = \"b\"\n");
/// ```
pub fn text_of_copy(text: &str, id: &str, strings: &[(&str, &str)]) -> Option<String> {
    let statements = statements(text);
    let mut from_header = statements.iter().skip_while(|statement| statement.kind == Kind::Filler);
    let header = from_header.next()?;
    let (indent, beside) = text[header.span.clone()].split_once(HEADER)?;
    let own = from_header.take_while(|statement| statement.kind != Kind::Header);

    let mut body = String::with_capacity(text.len() + 32);
    let mut copied_to = header.span.end;
    let mut old_id = "";
    let mut replaced = 0;
    for Statement { span, kind } in own {
        match kind {
            Kind::Filler => continue,
            Kind::QuotedKey | Kind::Other("id") => return None,
            // The comments above it go with it.
            Kind::Text("id", value) => old_id = &text[value.start + 1..value.end - 1],
            Kind::Text(key, value) if let Some((_, new)) = strings.iter().find(|(wanted, _)| wanted == key) => {
                body += &text[copied_to..value.start];
                push_string(&mut body, new);
                body += &text[value.end..span.end];
                replaced += 1;
            }
            _ => body += &text[copied_to..span.end],
        }
        copied_to = span.end;
    }
    if replaced < strings.len() || old_id.contains('\\') || !indent.trim().is_empty() {
        return None;
    }
    if !body.is_empty() && !body.ends_with('\n') {
        body.push('\n');
    }
    body += "id = ";
    push_string(&mut body, id);

    let above = text[..header.span.start + indent.len()].trim_start();
    Some(["\n", above, HEADER, &header_comment(beside, old_id, id), "\n", &body, "\n", &text[copied_to..]].concat())
}

fn push_string(text: &mut String, string: &str) {
    if string.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b' ') {
        text.extend(["\"", string, "\""]);
    } else {
        _ = write!(text, "{}", Value::from(string));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scene::BlockEditor;

    const STRINGS: [(&str, &str); 2] = [("name", "It's \"new\""), ("parent", "p2")];

    #[test]
    fn it_gives_what_an_editor_gives() {
        let starts = ["[[entity]]\n", "\n\n# About it\n  [[entity]] # old remark\n", "[[entity]]#other\n"];
        let ids = ["", "id = \"old\"\n", "\n# Its id\nid='old' # here\n"];
        let middles = [
            "name = \"Wall\"\nparent = \"p\"",
            "  parent='p'  # why\n\n# Called\nname =\"id = 1\"\nsolid.size = [1, 2, 3]",
            "properties = { name = \"x\", id = \"y\" }\nname = \"A\"\nparent = \"p\"\nnote.text = \"\"\"\nid = \"z\"\n\"\"\"",
            "name = \"A\"\nparent = \"p\"\nsolid.points = [\n  [0, 0, 0], # first\n  [1, 1, 1],\n]",
        ];
        let ends = ["", "\n", "\n\n# The end\n", "\n\n[entity.light]\nname = \"inner\"\nid = \"kept\"\n"];
        for start in starts {
            for id in ids {
                for middle in middles {
                    for end in ends {
                        let text = [start, id, middle, end].concat();
                        let mut editor = BlockEditor::new(&text, true).unwrap();
                        for (key, string) in STRINGS {
                            editor.set(&[key], string.into());
                        }
                        editor.reidentify("new");
                        assert_eq!(text_of_copy(&text, "new", &STRINGS), Some(editor.text()), "{text}");
                    }
                }
            }
        }
    }

    #[test]
    fn unusual_blocks_are_left_to_an_editor() {
        for text in [
            "[[entity]]\nname = \"no parent\"\n",
            "[[ entity ]]\nname = \"A\"\nparent = \"p\"\n",
            "[[entity]]\n\"id\" = \"old\"\nname = \"A\"\nparent = \"p\"\n",
            "[[entity]]\nid = 7\nname = \"A\"\nparent = \"p\"\n",
            "[[entity]]\nname.\"first\" = \"A\"\nparent = \"p\"\n",
        ] {
            assert_eq!(text_of_copy(text, "new", &STRINGS), None, "{text}");
        }
    }
}
