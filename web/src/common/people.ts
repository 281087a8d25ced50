import { useData } from "../api/useData";
import { graphql } from "../generated";
import { useViewer } from "../session/viewer";

const PEOPLE = graphql(`
  query PeopleChoices($search: String) {
    userSearch(search: $search, first: 20) {
      nodes {
        id
        name
      }
    }
  }
`);

/** A viewer who acts for no owner may not list users. */
export function useCanListPeople(): boolean {
  const viewer = useViewer();
  return viewer.isEditor || viewer.owners.length > 0;
}

/** None while `search` is null. */
export function usePeople(search: string | null) {
  const { data } = useData(PEOPLE, { search }, { isPaused: search === null });
  return search === null ? [] : (data?.userSearch.nodes ?? []);
}
