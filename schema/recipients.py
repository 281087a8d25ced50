import strawberry


@strawberry.type
class RecipientQueries:
    pass


@strawberry.type
class RecipientMutations:
    pass
