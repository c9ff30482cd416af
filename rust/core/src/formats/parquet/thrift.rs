//! Thrift's compact protocol, without a schema, so that fields of which we know nothing survive.

const TRUE: u8 = 1;
const FALSE: u8 = 2;
const BYTE: u8 = 3;
const I16: u8 = 4;
const I32: u8 = 5;
const I64: u8 = 6;
const DOUBLE: u8 = 7;
const BINARY: u8 = 8;
const LIST: u8 = 9;
const SET: u8 = 10;
const STRUCT: u8 = 12;
const DEEPEST: usize = 64;

#[derive(Clone, Debug)]
enum Value {
    /// Bytes that need not be understood. Outside a list, a boolean is all in its field's kind.
    Raw(Vec<u8>),
    Integer(i64),
    Binary(Vec<u8>),
    List(u8, Vec<Value>),
    Struct(Struct),
}

/// The number, the kind and the value of each field.
#[derive(Clone, Debug)]
pub struct Struct(Vec<(i64, u8, Value)>);

impl Struct {
    /// `None` if the bytes are damaged.
    pub fn read(mut bytes: &[u8]) -> Option<Self> {
        Self::read_fields(&mut bytes, 0)
    }

    fn read_fields(bytes: &mut &[u8], depth: usize) -> Option<Self> {
        let (mut fields, mut number) = (Vec::new(), 0_i64);
        while let header @ 1.. = *bytes.split_off_first()? {
            number = match header / 16 {
                0 => read_integer(bytes)?,
                step => number.checked_add(step.into())?,
            };
            let value = match header % 16 {
                TRUE | FALSE => Value::Raw(Vec::new()),
                kind => Value::read(bytes, kind, depth + 1)?,
            };
            fields.push((number, header % 16, value));
        }
        Some(Self(fields))
    }

    pub fn write(&self, bytes: &mut Vec<u8>) {
        let mut previous = 0;
        for (number, kind, value) in &self.0 {
            if let step @ 1..16 = number.saturating_sub(previous) {
                bytes.push(16 * step as u8 + kind);
            } else {
                bytes.push(*kind);
                Value::Integer(*number).write(bytes);
            }
            value.write(bytes);
            previous = *number;
        }
        bytes.push(0);
    }

    fn get(&self, field: i64) -> Option<&Value> {
        self.0.iter().find(|entry| entry.0 == field).map(|entry| &entry.2)
    }

    fn get_mut(&mut self, field: i64) -> Option<&mut Value> {
        self.0.iter_mut().find(|entry| entry.0 == field).map(|entry| &mut entry.2)
    }

    pub fn integer(&self, field: i64) -> Option<i64> {
        if let Value::Integer(value) = self.get(field)? { Some(*value) } else { None }
    }

    pub fn binary(&self, field: i64) -> Option<&[u8]> {
        if let Value::Binary(bytes) = self.get(field)? { Some(bytes) } else { None }
    }

    pub fn inner(&mut self, field: i64) -> Option<&mut Self> {
        if let Value::Struct(inner) = self.get_mut(field)? { Some(inner) } else { None }
    }

    /// Empties a list of structs, and returns them. A missing list has none.
    pub fn take_list(&mut self, field: i64) -> Vec<Self> {
        let Some(Value::List(STRUCT, items)) = self.get_mut(field) else { return Vec::new() };
        let as_struct = |item| if let Value::Struct(inner) = item { Some(inner) } else { None };
        items.drain(..).filter_map(as_struct).collect()
    }

    /// Like the other setters, this does nothing if the field is missing.
    pub fn set_list(&mut self, field: i64, items: impl IntoIterator<Item = Self>) {
        self.set(field, Value::List(STRUCT, items.into_iter().map(Value::Struct).collect()));
    }

    pub fn set_integer(&mut self, field: i64, value: i64) {
        self.set(field, Value::Integer(value));
    }

    pub fn set_binary(&mut self, field: i64, bytes: &[u8]) {
        self.set(field, Value::Binary(bytes.into()));
    }

    fn set(&mut self, field: i64, value: Value) {
        if let Some(old) = self.get_mut(field) {
            *old = value;
        }
    }

    pub fn remove(&mut self, field: i64) {
        self.0.retain(|entry| entry.0 != field);
    }
}

impl Value {
    fn read(bytes: &mut &[u8], kind: u8, depth: usize) -> Option<Self> {
        Some(match kind {
            _ if depth > DEEPEST => return None,
            TRUE | FALSE | BYTE => Self::Raw(bytes.split_off(..1)?.into()),
            DOUBLE => Self::Raw(bytes.split_off(..8)?.into()),
            I16 | I32 | I64 => Self::Integer(read_integer(bytes)?),
            BINARY => {
                let length = read_varint(bytes)?.try_into().ok()?;
                Self::Binary(bytes.split_off(..length)?.into())
            }
            LIST | SET => {
                let header = *bytes.split_off_first()?;
                let size =
                    if header / 16 == 15 { read_varint(bytes)? } else { (header / 16).into() };
                let items = (0..size).map(|_| Self::read(bytes, header % 16, depth + 1));
                Self::List(header % 16, items.collect::<Option<_>>()?)
            }
            STRUCT => Self::Struct(Struct::read_fields(bytes, depth)?),
            _ => return None,
        })
    }

    fn write(&self, bytes: &mut Vec<u8>) {
        match self {
            Self::Raw(raw) => bytes.extend(raw),
            Self::Integer(value) => write_varint(((value << 1) ^ (value >> 63)) as u64, bytes),
            Self::Binary(raw) => {
                write_varint(raw.len() as u64, bytes);
                bytes.extend(raw);
            }
            Self::List(kind, items) => {
                bytes.push(16 * items.len().min(15) as u8 + kind);
                if items.len() >= 15 {
                    write_varint(items.len() as u64, bytes);
                }
                items.iter().for_each(|item| item.write(bytes));
            }
            Self::Struct(inner) => inner.write(bytes),
        }
    }
}

fn read_integer(bytes: &mut &[u8]) -> Option<i64> {
    read_varint(bytes).map(|zigzag| (zigzag >> 1) as i64 ^ -((zigzag & 1) as i64))
}

fn read_varint(bytes: &mut &[u8]) -> Option<u64> {
    let mut number = 0;
    for shift in (0..64).step_by(7) {
        let byte = *bytes.split_off_first()?;
        number |= u64::from(byte % 128) << shift;
        if byte < 128 {
            return Some(number);
        }
    }
    None
}

fn write_varint(mut number: u64, bytes: &mut Vec<u8>) {
    while number >= 128 {
        bytes.push(number as u8 | 128);
        number >>= 7;
    }
    bytes.push(number as u8);
}
