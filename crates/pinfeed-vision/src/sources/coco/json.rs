//! Finding the values in JSON text without parsing them.
//!
//! `serde_json` will not do: Python writes `NaN`, most of a file is passed over, and parts of it are read side by side.

use std::borrow::Cow;

/// Why reading cannot go on.
pub enum Stop {
    /// The bytes at hand end too soon.
    Short,
    Bad(String),
}

impl From<Stop> for String {
    fn from(stop: Stop) -> Self {
        match stop {
            Stop::Short => "a bracket or a quote is not closed".into(),
            Stop::Bad(cause) => cause,
        }
    }
}

pub struct Cursor<'a> {
    bytes: &'a [u8],
    pub at: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, at: 0 }
    }

    /// Passes over white space, and gives the next byte.
    #[inline]
    pub fn peek(&mut self) -> Result<u8, Stop> {
        self.at +=
            self.bytes[self.at..].iter().position(|byte| !byte.is_ascii_whitespace()).ok_or(Stop::Short)?;
        Ok(self.bytes[self.at])
    }

    #[inline]
    pub fn expect(&mut self, byte: u8, what: &str) -> Result<(), Stop> {
        if self.peek()? != byte {
            return Err(self.unexpected(what));
        }
        self.at += 1;
        Ok(())
    }

    #[cold]
    fn unexpected(&self, what: &str) -> Stop {
        Stop::Bad(format!("there is `{}` where {what} should be", self.bytes[self.at].escape_ascii()))
    }

    /// Goes to the next item of a list or an object, or else past its `closing` bracket. Says whether there is one.
    #[inline]
    pub fn has_next(&mut self, closing: u8, is_first: bool) -> Result<bool, Stop> {
        if self.peek()? == closing {
            self.at += 1;
            return Ok(false);
        }
        if !is_first {
            self.expect(b',', "a comma or a closing bracket")?;
            self.peek()?;
        }
        Ok(true)
    }

    /// A member's name, as it is written, and its colon.
    #[inline]
    pub fn key(&mut self) -> Result<&'a [u8], Stop> {
        self.expect(b'"', "a name in double quotes")?;
        let key = self.rest_of_string()?;
        self.expect(b':', "a colon").map(|()| key)
    }

    #[inline]
    fn rest_of_string(&mut self) -> Result<&'a [u8], Stop> {
        let start = self.at;
        while self.pass(|byte| byte == b'"' || byte == b'\\')? == b'\\' {
            self.at += 1;
        }
        Ok(&self.bytes[start..self.at - 1])
    }

    /// Goes past the next byte that `is_wanted`, and gives it.
    #[inline]
    fn pass(&mut self, is_wanted: impl Fn(u8) -> bool) -> Result<u8, Stop> {
        let rest = self.bytes.get(self.at..).ok_or(Stop::Short)?;
        // With no early exit, the test of a block becomes a few vector instructions.
        let is_clear =
            |block: &&[u8; 16]| block.iter().fold(0, |any, &byte| any | u8::from(is_wanted(byte))) == 0;
        let clear = 16 * rest.as_chunks().0.iter().take_while(is_clear).count();
        self.at += clear + rest[clear..].iter().position(|&byte| is_wanted(byte)).ok_or(Stop::Short)? + 1;
        Ok(self.bytes[self.at - 1])
    }

    /// The next value. Of what a list or an object holds, only the brackets and the quotes are looked at.
    #[inline]
    pub fn value(&mut self) -> Result<Value<'a>, Stop> {
        let (first, start) = (self.peek()?, self.at);
        match first {
            b'"' => {
                self.at += 1;
                self.rest_of_string()?;
            }
            b'[' | b'{' => self.pass_brackets()?,
            _ => {
                let is_past = |byte: &u8| !(byte.is_ascii_alphanumeric() || b"+-.".contains(byte));
                self.at += self.bytes[start..].iter().position(is_past).ok_or(Stop::Short)?;
                if self.at == start {
                    return Err(self.unexpected("a value"));
                }
            }
        }
        Ok(Value(&self.bytes[start..self.at]))
    }

    fn pass_brackets(&mut self) -> Result<(), Stop> {
        let mut depth = 0_usize;
        loop {
            // Square and curly brackets differ in one bit.
            match self.pass(|byte| (byte == b'"') | (byte | 0x20 == b'{') | (byte | 0x20 == b'}'))? {
                b'"' => _ = self.rest_of_string()?,
                b'[' | b'{' => depth += 1,
                _ if depth == 1 => return Ok(()),
                _ => depth -= 1,
            }
        }
    }

    /// The values that the next object has under `names`. One that is `null` counts as absent.
    #[inline]
    pub fn members<const N: usize>(&mut self, names: [&str; N]) -> Result<[Option<Value<'a>>; N], Stop> {
        let (mut values, mut is_first) = ([None; N], true);
        self.expect(b'{', "an object")?;
        while self.has_next(b'}', std::mem::take(&mut is_first))? {
            let (key, value) = (self.key()?, self.value()?);
            if let Some(place) = names.iter().position(|name| name.as_bytes() == key) {
                values[place] = (value.0 != b"null").then_some(value);
            }
        }
        Ok(values)
    }
}

/// The text of one value, which is not empty.
#[derive(Clone, Copy)]
pub struct Value<'a>(pub &'a [u8]);

impl<'a> Value<'a> {
    pub fn is_list(self) -> bool {
        self.0[0] == b'['
    }

    pub fn is_text(self) -> bool {
        self.0[0] == b'"'
    }

    /// Some tools put numbers in quotes.
    pub fn number(self) -> Option<f64> {
        let digits = if self.is_text() { self.0[1..self.0.len() - 1].trim_ascii() } else { self.0 };
        str::from_utf8(digits).ok()?.parse().ok()
    }

    pub fn text(self) -> Result<Cow<'a, str>, String> {
        let quoted =
            str::from_utf8(self.0).map_err(|_| format!("{self} is not UTF-8; save the file as that"))?;
        match quoted {
            _ if !self.is_text() => Err(format!("{self} is not text")),
            _ if quoted.contains('\\') => serde_json::from_str(quoted)
                .map(Cow::Owned)
                .map_err(|_| format!("{self} has a backslash that escapes nothing; JSON writes one as two")),
            _ => Ok(quoted[1..quoted.len() - 1].into()),
        }
    }

    /// Its text if it has any, or else how it is written.
    #[inline]
    pub fn text_or_source(self) -> Cow<'a, str> {
        let text = if self.is_text() { self.text().ok() } else { str::from_utf8(self.0).ok().map(Cow::from) };
        text.unwrap_or_else(|| self.0.escape_ascii().to_string().into())
    }

    /// What `read` makes of each item of a list.
    pub fn list<T>(self, mut read: impl FnMut(Self) -> Result<T, String>) -> Result<Vec<T>, String> {
        if !self.is_list() {
            return Err(format!("{self} is not a list"));
        }
        let (mut cursor, mut items) = (Cursor { bytes: self.0, at: 1 }, Vec::new());
        while cursor.has_next(b']', items.is_empty())? {
            items.push(read(cursor.value()?)?);
        }
        Ok(items)
    }

    pub fn numbers(self) -> Result<Vec<f64>, String> {
        self.list(|item| item.number().ok_or_else(|| format!("{item} is not a number")))
    }
}

/// Its start, for a message.
impl std::fmt::Display for Value<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        const SHOWN: usize = 60;
        let start = String::from_utf8_lossy(&self.0[..self.0.len().min(SHOWN)]);
        let more = if self.0.len() > SHOWN { "..." } else { "" };
        write!(f, "{}{more}", Vec::from_iter(start.split_whitespace()).join(" "))
    }
}
