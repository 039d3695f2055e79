//! Works out what is typed in a number field, such as `2*1.5`.

/// Longer text is no sum that someone typed, and could nest deeply enough to overflow the stack.
const LONGEST: usize = 200;

/// Knows `+ - * /` and brackets. A comma serves as a decimal point, and a unit at the end is ignored.
pub fn evaluate(text: &str) -> Option<f64> {
    let text: String = text.chars().filter(|char| !char.is_whitespace()).collect();
    let text = text.trim_end_matches(['m', '°']).replace(',', ".").replace('−', "-");
    let mut rest = Some(text.as_str()).filter(|text| text.len() <= LONGEST)?;
    let value = sum(&mut rest).filter(|value| rest.is_empty() && value.abs() <= softbox_scene::LARGEST_NUMBER)?;
    // So that 0.1+0.2 is written as 0.3.
    format!("{value:.14e}").parse().ok()
}

fn take(rest: &mut &str, symbols: &str) -> Option<char> {
    let symbol = rest.chars().next().filter(|&first| symbols.contains(first))?;
    *rest = &rest[1..];
    Some(symbol)
}

fn sum(rest: &mut &str) -> Option<f64> {
    let mut value = product(rest)?;
    while let Some(symbol) = take(rest, "+-") {
        value += product(rest)? * if symbol == '+' { 1.0 } else { -1.0 };
    }
    Some(value)
}

fn product(rest: &mut &str) -> Option<f64> {
    let mut value = operand(rest)?;
    while let Some(symbol) = take(rest, "*/") {
        value = if symbol == '*' { value * operand(rest)? } else { value / operand(rest)? };
    }
    Some(value)
}

fn operand(rest: &mut &str) -> Option<f64> {
    match take(rest, "+-(") {
        Some('+') => operand(rest),
        Some('-') => Some(-operand(rest)?),
        Some(_) => sum(rest).filter(|_| take(rest, ")").is_some()),
        None => {
            let (length, value) =
                (1..=rest.len()).rev().find_map(|length| Some((length, rest.get(..length)?.parse().ok()?)))?;
            *rest = &rest[length..];
            Some(value)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::evaluate;

    #[test]
    fn works_out_sums() {
        for (text, value) in [
            ("2*1.5", 3.0),
            ("1/2", 0.5),
            ("-(1 + 2) * 3 - 1", -10.0),
            ("1,5 m", 1.5),
            ("1e-3+1", 1.001),
            ("0.1+0.2", 0.3),
        ] {
            assert_eq!(evaluate(text), Some(value), "{text}");
        }
    }

    #[test]
    fn refuses_the_rest() {
        for text in ["", "2*", "(1", "1)", "1/0", "nan", "inf", "two", "é", &"(".repeat(100_000)] {
            assert_eq!(evaluate(text), None, "{text}");
        }
    }
}
