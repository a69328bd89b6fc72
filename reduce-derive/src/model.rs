//! Helpers that both derives use to inspect a struct.

use std::collections::HashSet;

use quote::quote;
use syn::{Data, DeriveInput, Error, Field, Generics, Member, Result, WherePredicate};

/// Returns the fields of the struct, each with the name or number that selects it.
pub fn fields<'a>(input: &'a DeriveInput, derive: &str) -> Result<Vec<(Member, &'a Field)>> {
    match &input.data {
        Data::Struct(data) => Ok(data.fields.members().zip(&data.fields).collect()),
        _ => Err(Error::new_spanned(
            &input.ident,
            format!("`{derive}` cannot be derived for this kind of type: use a struct"),
        )),
    }
}

/// Returns the struct's generics with `bounds` added.
///
/// A struct without parameters gets none, so that a wrong field is reported where it stands.
pub fn bounded(input: &DeriveInput, bounds: impl IntoIterator<Item = WherePredicate>) -> Generics {
    let mut generics = input.generics.clone();
    if !generics.params.is_empty() {
        let mut seen = HashSet::new();
        let distinct = bounds.into_iter().filter(|bound| seen.insert(quote!(#bound).to_string()));
        generics.make_where_clause().predicates.extend(distinct);
    }
    generics
}

/// Returns the name under which the IR knows a field.
pub fn member_name(member: &Member) -> String {
    match member {
        Member::Named(name) => syn::ext::IdentExt::unraw(name).to_string(),
        Member::Unnamed(index) => index.index.to_string(),
    }
}
