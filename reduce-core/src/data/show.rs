//! Formats values for messages from their layout alone, so that they need no `Debug`.

use super::{Kind, Reducible, Scalar, Shape, Sink, Type};

/// The most elements that are shown of an array.
const SHOWN_ELEMENTS: usize = 16;

/// Formats `value` much as a derived `Debug` does. An enum without fields shows its discriminant.
pub fn show<T: Reducible>(value: &T) -> String {
    struct Texts(Vec<String>);

    impl Sink for Texts {
        fn put<S: Scalar>(&mut self, scalar: S) {
            let word = scalar.to_word();
            self.0.push(match (S::KIND, S::KIND.float(word), S::KIND.signed(word)) {
                (Kind::Bool, ..) => (word != 0).to_string(),
                (Kind::Float(8), Some(float), _) => format!("{float:?}"),
                (_, Some(float), _) => format!("{:?}", float as f32),
                (_, _, Some(signed)) => signed.to_string(),
                _ => word.to_string(),
            });
        }
    }

    let mut scalars = Texts(Vec::new());
    value.__scatter(&mut scalars);
    assemble(T::TYPE, &mut scalars.0.into_iter())
}

fn assemble(ty: Type, scalars: &mut impl Iterator<Item = String>) -> String {
    match *ty.shape {
        Shape::Scalar(_) => scalars.next().expect("a value has all its scalars"),
        Shape::Array(element, len) => {
            let mut elements: Vec<_> = (0..len).map(|_| assemble(element, scalars)).collect();
            if len > SHOWN_ELEMENTS {
                elements.splice(SHOWN_ELEMENTS.., ["..".into()]);
            }
            format!("[{}]", elements.join(", "))
        }
        Shape::Option(value) => {
            let value = assemble(value, scalars);
            let is_some = scalars.next().is_some_and(|flag| flag == "true");
            if is_some { format!("Some({value})") } else { "None".into() }
        }
        Shape::Struct { fields, origin, .. } if !origin.variants.is_empty() => {
            let values = Vec::from_iter(fields.iter().map(|field| assemble(field.ty, scalars)));
            let variant =
                origin.variants[values[0].parse::<usize>().expect("a discriminant is a position")];
            let own = Vec::from_iter(ty.fields_of(variant).map(|(position, _)| &*values[position]));
            if own.is_empty() { variant.into() } else { format!("{variant}({})", own.join(", ")) }
        }
        Shape::Struct { name, fields, origin, .. } => {
            let values = fields.iter().map(|field| assemble(field.ty, scalars));
            if origin.is_enum || fields.first().is_none_or(|field| field.name == "0") {
                let name = if origin.is_derived || origin.is_enum { name } else { "" };
                format!("{name}({})", values.collect::<Vec<_>>().join(", "))
            } else {
                let named =
                    fields.iter().zip(values).map(|(f, value)| format!("{}: {value}", f.name));
                format!("{name} {{ {} }}", named.collect::<Vec<_>>().join(", "))
            }
        }
        Shape::Slice(_) | Shape::Closure(_) | Shape::HostClosure => "..".into(),
    }
}
