//! Finds the declarations in a CUDA source file.
//!
//! This reads a small part of C++, and passes over the rest. It need not be perfect: nvcc checks
//! every size, offset and value that is derived from it.

/// A run of tokens. Sources are leaked, as a build script is short-lived.
pub type Tokens = &'static [&'static str];

#[derive(Clone, Copy)]
pub enum Kind {
    Constant { type_name: &'static str, value: Tokens },
    Enum { type_name: &'static str, body: Tokens },
    Record(Record),
    Kernel { params: &'static str },
}

/// A struct or a union.
#[derive(Clone, Copy)]
pub struct Record {
    pub keyword: &'static str,
    /// The name of a template's one parameter.
    pub parameter: Option<&'static str>,
    pub alignment: Option<&'static str>,
    pub base: Tokens,
    pub body: Tokens,
}

pub struct Declaration {
    /// The folder and the stem of its file.
    pub file: Vec<String>,
    pub namespaces: Vec<&'static str>,
    pub name: &'static str,
    /// Whether the host needs it even if no kernel's parameter holds it.
    pub for_host: bool,
    pub kind: Kind,
}

pub struct Field {
    pub name: &'static str,
    pub element: Tokens,
    /// Those of an array, outermost first.
    pub lengths: Vec<Tokens>,
}

/// The length of the comment, preprocessor line, word, number or symbol at the start of `text`.
fn token_length(text: &str) -> usize {
    let through = |end: &str| text[1..].find(end).map_or(text.len(), |at| 1 + at + end.len());
    let bytes = text.as_bytes();
    let continues_word = |at: usize| bytes[at].is_ascii_alphanumeric() || bytes[at] == b'_';
    let continues_number = |at: usize| {
        continues_word(at) || bytes[at] == b'.' || matches!(&bytes[at - 1..=at], b"p-" | b"e-")
    };
    let end = match bytes {
        [b'/', b'/', ..] => Some(through("\n")),
        [b'/', b'*', ..] => Some(through("*/")),
        [b'"', ..] => Some(through("\"")),
        [b'#', ..] => (1..bytes.len()).find(|&at| bytes[at] == b'\n' && bytes[at - 1] != b'\\'),
        [b'<', b'<', ..] => Some(2),
        [b'0'..=b'9', ..] => (1..bytes.len()).find(|&at| !continues_number(at)),
        _ if continues_word(0) => (1..bytes.len()).find(|&at| !continues_word(at)),
        _ => Some(text.ceil_char_boundary(1)),
    };
    end.unwrap_or(text.len())
}

fn tokenize(mut text: &'static str) -> Tokens {
    let mut tokens = Vec::new();
    while !text.trim_start().is_empty() {
        let token;
        (token, text) = text.trim_start().split_at(token_length(text.trim_start()));
        if !["//", "/*", "#"].iter().any(|start| token.starts_with(start)) {
            tokens.push(token);
        }
    }
    tokens.leak()
}

/// The positions of the `wanted` tokens that no bracket encloses.
pub fn outermost(tokens: Tokens, wanted: &[&str]) -> Vec<usize> {
    let mut depth = 0;
    let is_wanted = |&at: &usize| {
        depth += i32::from(["(", "[", "{"].contains(&tokens[at]));
        depth -= i32::from([")", "]", "}"].contains(&tokens[at]));
        depth == 0 && wanted.contains(&tokens[at])
    };
    (0..tokens.len()).filter(is_wanted).collect()
}

/// Cuts at the outermost `separators`, which it drops, as it does empty pieces.
pub fn split(tokens: Tokens, separators: &[&str]) -> Vec<Tokens> {
    let mut start = 0;
    let ends = outermost(tokens, separators).into_iter().chain([tokens.len()]);
    let pieces = ends.map(|end| &tokens[std::mem::replace(&mut start, end + 1)..end]);
    pieces.filter(|piece| !piece.is_empty()).collect()
}

/// Each declaration or definition in a scope, without its final semicolon or brace.
fn statements(scope: Tokens) -> Vec<Tokens> {
    split(scope, &[";", "}"])
}

fn record(statement: Tokens) -> Option<(&'static str, Kind)> {
    let (parameter, rest) = match statement {
        ["template", "<", _, parameter, ">", rest @ ..] => (Some(*parameter), rest),
        _ => (None, statement),
    };
    let &[keyword @ ("struct" | "union"), ref rest @ ..] = rest else { return None };
    let (alignment, rest) = match rest {
        ["alignas" | "__align__", "(", bytes, ")", rest @ ..] => (Some(*bytes), rest),
        _ => (None, rest),
    };
    let brace = rest.iter().position(|&token| token == "{")?;
    let (name, base) = match &rest[..brace] {
        [name] => (name, &[][..]),
        [name, ":", base @ ..] => (name, base),
        _ => return None,
    };
    let body = &rest[brace + 1..];
    Some((name, Kind::Record(Record { keyword, parameter, alignment, base, body })))
}

/// The names that a statement declares.
fn declared(statement: Tokens) -> Vec<(&'static str, Kind)> {
    match statement {
        ["INB_KERNEL", "(", name, ",", params, ",", ..] => vec![(name, Kind::Kernel { params })],
        ["enum", name, ":", type_name, "{", body @ ..] => {
            vec![(name, Kind::Enum { type_name, body })]
        }
        ["constexpr", type_name, list @ ..] => {
            let constant = |definition: Tokens| match definition {
                [name, "=", value @ ..] => Some((*name, Kind::Constant { type_name, value })),
                _ => None,
            };
            split(list, &[","]).into_iter().filter_map(constant).collect()
        }
        _ => record(statement).into_iter().collect(),
    }
}

fn scan(scope: Tokens, file: &[String], namespaces: &[&'static str]) -> Vec<Declaration> {
    let mut found = Vec::new();
    for statement in statements(scope) {
        if let ["namespace", name, "{", body @ ..] = statement {
            found.extend(scan(body, file, &[namespaces, &[name]].concat()));
            continue;
        }
        let marked = statement.strip_prefix(&["FOR_HOST"]);
        let names = declared(marked.unwrap_or(statement));
        let is_lost = names.is_empty() && statement.contains(&"FOR_HOST");
        assert!(!is_lost, "`{}` cannot be translated to Rust", statement.join(" "));
        found.extend(names.into_iter().map(|(name, kind)| {
            let for_host = marked.is_some() || matches!(kind, Kind::Kernel { .. });
            Declaration {
                file: file.to_vec(),
                namespaces: namespaces.to_vec(),
                name,
                for_host,
                kind,
            }
        }));
    }
    found
}

pub fn declarations(file: &[String], text: &str) -> Vec<Declaration> {
    scan(tokenize(text.to_owned().leak()), file, &[])
}

/// The data members in a record's body.
pub fn fields(body: Tokens) -> Vec<Field> {
    let is_data = |statement: &Tokens| {
        !statement.contains(&"DEVICE") && !["static", "using"].contains(&statement[0])
    };
    let mut fields = Vec::new();
    for statement in statements(body).into_iter().filter(is_data) {
        // The type comes before the first name, and serves the others too.
        let first_end = statement.iter().position(|token| [",", "["].contains(token));
        let (element, list) = statement.split_at(first_end.unwrap_or(statement.len()) - 1);
        for declarator in split(list, &[","]) {
            let lengths = split(&declarator[1..], &["]"]).into_iter().map(|length| &length[1..]);
            fields.push(Field { name: declarator[0], element, lengths: lengths.collect() });
        }
    }
    fields
}
