//! Python's pickles, protocols 2 to 5, read as data.
//!
//! Nothing is imported or called: a call is kept as a value that names its function and arguments.
//! Values refer to each other by number, so neither cycles nor depth matter here.

use std::collections::HashMap;

use crate::array::layout::MAX_AXES;

/// A tensor takes about 25 instructions, and a number in a list one.
const MAX_INSTRUCTIONS: usize = 50_000_000;

/// A value's place in its [`Pickle`].
pub(super) type Id = u32;

pub(super) enum Value<'a> {
    None,
    Bool(bool),
    Int(i64),
    /// An integer beyond 64 bits.
    Huge,
    Float(f64),
    /// UTF-8.
    Text(&'a [u8]),
    /// Bytes, or a string of Python 2.
    Bytes(&'a [u8]),
    /// A list or a set.
    List(Vec<Id>),
    Tuple(Vec<Id>),
    /// Keys and values in turn.
    Dict(Vec<Id>),
    Global {
        module: &'a [u8],
        name: &'a [u8],
    },
    Call(Box<Call>),
    /// A reference to something outside the pickle: for torch, a tensor's storage.
    Persistent(Id),
}

impl Value<'_> {
    fn is_of_joblib(&self) -> bool {
        matches!(self, Self::Global { module, .. } if module.ends_with(b"joblib.numpy_pickle"))
    }
}

/// An object that Python would make by calling `function`, and then fill.
pub(super) struct Call {
    pub function: Id,
    pub arguments: Id,
    /// Whether `function` is a class whose `__new__` takes the arguments, as a named tuple's does.
    pub is_new: bool,
    pub state: Option<Id>,
    /// What was appended to it.
    pub items: Vec<Id>,
    /// The keys and values that were set in it, in turn.
    pub entries: Vec<Id>,
}

pub(super) struct Pickle<'a> {
    values: Vec<Value<'a>>,
    pub root: Id,
    /// The bytes that it took.
    pub length: usize,
}

impl<'a> Pickle<'a> {
    pub fn has_signature(head: &[u8]) -> bool {
        matches!(head, [0x80, 2..=5, ..])
    }

    /// Reads the pickle at the start of `bytes`.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, String> {
        let mut machine = Machine { rest: bytes, ..Machine::default() };
        let root = machine.run();
        let length = bytes.len() - machine.rest.len();
        // joblib writes an array's values between the instructions.
        if machine.values.iter().any(Value::is_of_joblib) {
            return Err(
                "it was written by joblib, whose arrays only joblib reads; save them with `np.savez`".into(),
            );
        }
        let root = root.map_err(|cause| format!("its pickle {cause}, at byte {length}"))?;
        Ok(Self { values: machine.values, root, length })
    }

    pub fn value(&self, id: Id) -> &Value<'a> {
        &self.values[id as usize]
    }

    /// The items of a list or a tuple.
    pub fn list(&self, id: Id) -> Option<&[Id]> {
        if let Value::List(items) | Value::Tuple(items) = self.value(id) { Some(items) } else { None }
    }

    pub fn string(&self, id: Id) -> Option<&'a [u8]> {
        if let Value::Text(bytes) | Value::Bytes(bytes) = self.value(id) { Some(bytes) } else { None }
    }

    pub fn size(&self, id: Id) -> Option<usize> {
        if let Value::Int(number) = *self.value(id) { number.try_into().ok() } else { None }
    }

    /// A shape, or its strides.
    pub fn sizes(&self, id: Id) -> Option<Vec<usize>> {
        self.list(id).filter(|items| items.len() <= MAX_AXES)?.iter().map(|&item| self.size(item)).collect()
    }

    pub fn persistent_ids(&self) -> impl Iterator<Item = Id> {
        (0..self.values.len() as Id).filter(|&id| matches!(self.value(id), Value::Persistent(_)))
    }

    /// The module and name of a class or function.
    pub fn global(&self, id: Id) -> Option<(&'a [u8], &'a [u8])> {
        if let Value::Global { module, name } = *self.value(id) { Some((module, name)) } else { None }
    }

    pub fn call(&self, id: Id) -> Option<&Call> {
        if let Value::Call(call) = self.value(id) { Some(call) } else { None }
    }
}

/// What is wrong, to follow "its pickle".
type Fault = std::borrow::Cow<'static, str>;

const CUT: Fault = Fault::Borrowed("is cut short");
const DAMAGED: Fault = Fault::Borrowed("is damaged");

#[derive(Default)]
struct Machine<'a> {
    rest: &'a [u8],
    values: Vec<Value<'a>>,
    stack: Vec<Id>,
    /// The stack's height at each open mark.
    marks: Vec<u32>,
    memo: HashMap<u32, Id>,
}

impl<'a> Machine<'a> {
    fn run(&mut self) -> Result<Id, Fault> {
        for _ in 0..MAX_INSTRUCTIONS {
            match self.array()? {
                [b'.'] => return self.pop(),
                [code] => self.step(code)?,
            }
        }
        Err(format!("is over the limit of {MAX_INSTRUCTIONS} instructions").into())
    }

    /// Follows one instruction. The comments give the names that `pickletools` has for them.
    fn step(&mut self, code: u8) -> Result<(), Fault> {
        match code {
            0x80 => _ = self.take(1)?,                                               // PROTO
            0x95 => _ = self.take(8)?,                                               // FRAME
            0x98 => {}                                                               // READONLY_BUFFER
            b'(' => self.marks.push(self.stack.len() as u32),                        // MARK
            b'0' => _ = self.pop()?,                                                 // POP
            b'1' => _ = self.pop_to_mark()?,                                         // POP_MARK
            b'2' => self.stack.push(self.top()?),                                    // DUP
            b'q' => self.number(1).and_then(|key| self.remember(key))?,              // BINPUT
            b'r' => self.number(4).and_then(|key| self.remember(key))?,              // LONG_BINPUT
            0x94 => self.remember(self.memo.len() as u64)?,                          // MEMOIZE
            b'h' => self.number(1).and_then(|key| self.recall(key))?,                // BINGET
            b'j' => self.number(4).and_then(|key| self.recall(key))?,                // LONG_BINGET
            b'a' => self.pop_many(1).and_then(|items| self.append(items))?,          // APPEND
            b'e' | 0x90 => self.pop_to_mark().and_then(|items| self.append(items))?, // APPENDS, ADDITEMS
            b's' => self.pop_many(2).and_then(|entries| self.insert(entries))?,      // SETITEM
            b'u' => self.pop_to_mark().and_then(|entries| self.insert(entries))?,    // SETITEMS
            b'b' => self.pop().and_then(|state| self.set_state(state))?,             // BUILD
            _ => {
                let value = self.make(code)?;
                self.stack.push(self.values.len() as Id);
                self.values.push(value);
            }
        }
        Ok(())
    }

    /// Follows an instruction that makes a value.
    fn make(&mut self, code: u8) -> Result<Value<'a>, Fault> {
        Ok(match code {
            b'N' => Value::None,                                                        // NONE
            0x88 | 0x89 => Value::Bool(code == 0x88),                                   // NEWTRUE, NEWFALSE
            b'K' => Value::Int(self.number(1)? as i64),                                 // BININT1
            b'M' => Value::Int(self.number(2)? as i64),                                 // BININT2
            b'J' => Value::Int(i32::from_le_bytes(self.array()?).into()),               // BININT
            b'I' => decimal(self.line()?)?,                                             // INT
            0x8A => long(self.counted(1)?),                                             // LONG1
            0x8B => long(self.counted(4)?),                                             // LONG4
            b'G' => Value::Float(f64::from_be_bytes(self.array()?)),                    // BINFLOAT
            0x8C => Value::Text(self.counted(1)?),                                      // SHORT_BINUNICODE
            b'X' => Value::Text(self.counted(4)?),                                      // BINUNICODE
            0x8D => Value::Text(self.counted(8)?),                                      // BINUNICODE8
            b'U' | b'C' => Value::Bytes(self.counted(1)?), // SHORT_BINSTRING, SHORT_BINBYTES
            b'T' | b'B' => Value::Bytes(self.counted(4)?), // BINSTRING, BINBYTES
            0x8E | 0x96 => Value::Bytes(self.counted(8)?), // BINBYTES8, BYTEARRAY8
            b']' | 0x8F => Value::List(Vec::new()),        // EMPTY_LIST, EMPTY_SET
            b')' => Value::Tuple(Vec::new()),              // EMPTY_TUPLE
            0x85..=0x87 => Value::Tuple(self.pop_many(usize::from(code - 0x84))?), // TUPLE1 to TUPLE3
            b't' => Value::Tuple(self.pop_to_mark()?),     // TUPLE
            b'l' | 0x91 => Value::List(self.pop_to_mark()?), // LIST, FROZENSET
            b'}' => Value::Dict(Vec::new()),               // EMPTY_DICT
            b'c' => Value::Global { module: self.line()?, name: self.line()? }, // GLOBAL
            0x93 => Value::Global { name: self.pop_text()?, module: self.pop_text()? }, // STACK_GLOBAL
            b'R' | 0x81 => self.pop_call(code == 0x81)?,   // REDUCE, NEWOBJ
            0x92 => self.pop().and_then(|_keywords| self.pop_call(true))?, // NEWOBJ_EX
            b'Q' => Value::Persistent(self.pop()?),        // BINPERSID
            0x97 => return Err("has its arrays out of band; dump it without `buffer_callback`".into()), // NEXT_BUFFER
            _ => return Err(format!("is damaged, or has the unsupported instruction {code:#04x}").into()),
        })
    }

    fn take(&mut self, count: usize) -> Result<&'a [u8], Fault> {
        self.rest.split_off(..count).ok_or(CUT)
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N], Fault> {
        self.take(N)?.try_into().map_err(|_| CUT)
    }

    /// An unsigned little-endian number of `width` bytes.
    fn number(&mut self, width: usize) -> Result<u64, Fault> {
        Ok(self.take(width)?.iter().rfold(0, |number, &byte| number << 8 | u64::from(byte)))
    }

    /// Bytes that follow their count.
    fn counted(&mut self, width: usize) -> Result<&'a [u8], Fault> {
        let count = self.number(width)?;
        self.take(count.try_into().map_err(|_| CUT)?)
    }

    fn line(&mut self) -> Result<&'a [u8], Fault> {
        let length = self.rest.iter().position(|&byte| byte == b'\n').ok_or(CUT)?;
        Ok(&self.take(length + 1)?[..length])
    }

    fn top(&self) -> Result<Id, Fault> {
        self.stack.last().copied().ok_or(DAMAGED)
    }

    fn top_value(&mut self) -> Result<&mut Value<'a>, Fault> {
        let top = self.top()?;
        Ok(&mut self.values[top as usize])
    }

    fn pop(&mut self) -> Result<Id, Fault> {
        self.stack.pop().ok_or(DAMAGED)
    }

    fn pop_many(&mut self, count: usize) -> Result<Vec<Id>, Fault> {
        let height = self.stack.len().checked_sub(count).ok_or(DAMAGED)?;
        Ok(self.stack.drain(height..).collect())
    }

    fn pop_to_mark(&mut self) -> Result<Vec<Id>, Fault> {
        let mark = self.marks.pop().ok_or(DAMAGED)?;
        self.pop_many(self.stack.len().checked_sub(mark as usize).ok_or(DAMAGED)?)
    }

    fn pop_text(&mut self) -> Result<&'a [u8], Fault> {
        let id = self.pop()?;
        if let Value::Text(text) = self.values[id as usize] { Ok(text) } else { Err(DAMAGED) }
    }

    fn pop_call(&mut self, is_new: bool) -> Result<Value<'a>, Fault> {
        let (arguments, function) = (self.pop()?, self.pop()?);
        let call = Call { function, arguments, is_new, state: None, items: Vec::new(), entries: Vec::new() };
        Ok(Value::Call(Box::new(call)))
    }

    fn remember(&mut self, key: u64) -> Result<(), Fault> {
        self.memo.insert(key as u32, self.top()?);
        Ok(())
    }

    fn recall(&mut self, key: u64) -> Result<(), Fault> {
        self.stack.push(*self.memo.get(&(key as u32)).ok_or(DAMAGED)?);
        Ok(())
    }

    fn append(&mut self, more: Vec<Id>) -> Result<(), Fault> {
        match self.top_value()? {
            Value::List(items) => items.extend(more),
            Value::Call(call) => call.items.extend(more),
            _ => return Err(DAMAGED),
        }
        Ok(())
    }

    fn insert(&mut self, more: Vec<Id>) -> Result<(), Fault> {
        match (self.top_value()?, more.len() % 2) {
            (Value::Dict(entries), 0) => entries.extend(more),
            (Value::Call(call), 0) => call.entries.extend(more),
            _ => return Err(DAMAGED),
        }
        Ok(())
    }

    fn set_state(&mut self, state: Id) -> Result<(), Fault> {
        let Value::Call(call) = self.top_value()? else { return Err(DAMAGED) };
        call.state = Some(state);
        Ok(())
    }
}

/// Python 2 writes an integer beyond 32 bits as text.
fn decimal(text: &[u8]) -> Result<Value<'static>, Fault> {
    String::from_utf8_lossy(text).parse().map(Value::Int).map_err(|_| DAMAGED)
}

/// A little-endian integer in two's complement.
fn long(bytes: &[u8]) -> Value<'static> {
    if bytes.len() > 8 {
        return Value::Huge;
    }
    let sign = bytes.last().map_or(0, |&byte| i64::from(byte as i8 >> 7));
    Value::Int(bytes.iter().rfold(sign, |number, &byte| number << 8 | i64::from(byte)))
}
