schema:
  - ${TOCSIN_URL}/graphql:
      headers:
        Authorization: Bearer ${TOCSIN_TOKEN}
documents: codegen/typed.ts
emitLegacyCommonJSImports: false
generates:
  codegen/generated/:
    preset: client
    config:
      documentMode: string
      strictScalars: true
      scalars:
        Date: string
        DateTime: string
        JSON: unknown
