//! `#[derive(Sample)]` for [pinfeed](https://docs.rs/pinfeed), which re-exports it.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Data, DataStruct, DeriveInput, Error, Fields, parse_macro_input, parse_quote};

/// Makes a struct a `Sample`, and declares its batch.
///
/// For a struct `Pet`, the batch is `PetBatch<B>`. It has the same fields, each holding that field's
/// batch on the backend `B`. Every field must itself be a `Sample`. The batch is `Debug` if its
/// fields are.
#[proc_macro_derive(Sample)]
pub fn derive_sample(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    expand(parse_macro_input!(input)).unwrap_or_else(Error::into_compile_error).into()
}

fn expand(input: DeriveInput) -> syn::Result<TokenStream> {
    let DeriveInput { vis, ident: name, mut generics, data, .. } = input;
    let fields = match data {
        Data::Struct(DataStruct { fields, .. }) if !fields.is_empty() => fields,
        _ => return Err(Error::new_spanned(name, "only a struct with at least one field can be a `Sample`")),
    };
    let members: Vec<_> = fields.members().collect();
    let types: Vec<_> = fields.iter().map(|field| &field.ty).collect();
    if !generics.params.is_empty() {
        let bounds = &mut generics.make_where_clause().predicates;
        bounds.extend(types.iter().map(|ty| -> syn::WherePredicate { parse_quote!(#ty: ::pinfeed::Sample) }));
    }

    // The backend comes first, as parameters with defaults must come last.
    let mut batch_generics = generics.clone();
    batch_generics.params.insert(0, parse_quote!(PinfeedBackend: ::pinfeed::Backend));
    let (batch_name, batch_arguments) = (format_ident!("{name}Batch"), batch_generics.split_for_impl().1);
    let batch_body = batch_body(&fields, &batch_generics);
    let batch_debug = batch_debug(&batch_name, &fields, &batch_generics);
    let batch_doc = format!("A batch of [`{name}`].");

    if !generics.params.is_empty() {
        generics.make_where_clause().predicates.push(parse_quote!(Self: ::core::marker::Send + 'static));
    }
    let (parameters, arguments, bounds) = generics.split_for_impl();
    Ok(quote! {
        #[doc = #batch_doc]
        #[allow(dead_code)]
        #vis struct #batch_name #batch_generics #batch_body

        #batch_debug

        impl #parameters ::pinfeed::Sample for #name #arguments #bounds {
            type Batch<PinfeedBackend: ::pinfeed::Backend> = #batch_name #batch_arguments;
            const NEEDS_WHOLE_BATCH: bool = #(<#types as ::pinfeed::Sample>::NEEDS_WHOLE_BATCH)||*;

            fn describe_columns(
                &self,
                description: &mut ::pinfeed::internal::Description,
                scratch: &mut ::pinfeed::Scratch,
            ) -> ::core::result::Result<(), ::pinfeed::BoxError> {
                #(<#types as ::pinfeed::Sample>::describe_columns(&self.#members, description, scratch)?;)*
                ::core::result::Result::Ok(())
            }

            fn write_columns(
                &self,
                row: &mut ::pinfeed::internal::RowWriter<'_>,
            ) -> ::core::result::Result<(), ::pinfeed::BoxError> {
                #(<#types as ::pinfeed::Sample>::write_columns(&self.#members, row)?;)*
                ::core::result::Result::Ok(())
            }

            fn assemble_batch<PinfeedBackend: ::pinfeed::Backend>(
                batch: &mut ::pinfeed::internal::Assembler<PinfeedBackend>,
            ) -> Self::Batch<PinfeedBackend> {
                #batch_name { #(#members: <#types as ::pinfeed::Sample>::assemble_batch(batch)),* }
            }
        }

        impl #parameters ::pinfeed::internal::ListItem for #name #arguments #bounds {}
    })
}

/// What follows the batch's name and parameters: its bounds, and its fields with their docs.
fn batch_body(fields: &Fields, generics: &syn::Generics) -> TokenStream {
    let mut fields = fields.clone();
    for field in &mut fields {
        let ty = &field.ty;
        field.ty = parse_quote!(<#ty as ::pinfeed::Sample>::Batch<PinfeedBackend>);
        field.attrs.retain(|attribute| attribute.path().is_ident("doc"));
    }
    let bounds = &generics.where_clause;
    match fields {
        Fields::Named(_) => quote!(#bounds #fields),
        _ => quote!(#fields #bounds;),
    }
}

/// Written out, because `#[derive(Debug)]` would ask for `Debug` of every field unconditionally.
fn batch_debug(name: &syn::Ident, fields: &Fields, generics: &syn::Generics) -> TokenStream {
    let mut generics = generics.clone();
    generics.make_where_clause().predicates.extend(fields.iter().map(
        |syn::Field { ty, .. }| -> syn::WherePredicate {
            parse_quote!(<#ty as ::pinfeed::Sample>::Batch<PinfeedBackend>: ::core::fmt::Debug)
        },
    ));
    let (parameters, arguments, bounds) = generics.split_for_impl();
    let members = fields.members();
    quote! {
        impl #parameters ::core::fmt::Debug for #name #arguments #bounds {
            fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                f.debug_struct(::core::stringify!(#name))
                    #(.field(::core::stringify!(#members), &self.#members))*
                    .finish()
            }
        }
    }
}
