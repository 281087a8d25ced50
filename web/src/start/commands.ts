export interface Snippet {
  about: string;
  /** Names it, as in "Copy the commands". */
  label: string;
  text: string;
}

interface Tool {
  name: string;
  usesTheCommand: boolean;
  snippets: (url: string, token: string) => Snippet[];
}

function quoted(word: string): string {
  return /^[\w:/.-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

function exported(variables: Record<string, string>): string {
  return Object.entries(variables)
    .map(([name, value]) => `export ${name}=${quoted(value)}`)
    .join("\n");
}

export const TOOLS = {
  dbt: {
    name: "dbt",
    usesTheCommand: true,
    snippets: (url, token) => [
      {
        about:
          "Then build and push in your dbt project's folder. Alerts of a target called dev, local, test or ci are listed, but at first nobody is told of them.",
        label: "the commands",
        text: `${exported({ TOCSIN_URL: url, TOCSIN_TOKEN: token })}\ndbt build\ntocsin push dbt`,
      },
      {
        about: "In a scheduler's script, push also when the build fails, and keep its exit code:",
        label: "the script",
        text: "dbt build || failed=$?\ntocsin push dbt\nexit ${failed:-0}",
      },
    ],
  },
  airflow: {
    name: "Airflow",
    usesTheCommand: false,
    snippets: (url, apiKey) => [
      {
        about: "Install the OpenLineage provider in Airflow:",
        label: "the install command",
        text: "pip install apache-airflow-providers-openlineage",
      },
      {
        about: "Give every Airflow process these settings, restart them, and run a DAG:",
        label: "the commands",
        text: exported({
          AIRFLOW__OPENLINEAGE__NAMESPACE: "airflow-prod",
          AIRFLOW__OPENLINEAGE__TRANSPORT: JSON.stringify({
            type: "http",
            url,
            auth: { type: "api_key", apiKey },
          }),
        }),
      },
    ],
  },
  script: {
    name: "Script",
    usesTheCommand: true,
    snippets: (url, token) => [
      {
        about:
          "Then wrap any command, under a name of your choice. This one fails, and opens an alert:",
        label: "the commands",
        text: `${exported({ TOCSIN_URL: url, TOCSIN_TOKEN: token })}\ntocsin push run trial -- sh -c 'echo "Only a trial" >&2; exit 1'`,
      },
      {
        about: "The next success resolves it:",
        label: "the command that resolves it",
        text: "tocsin push run trial -- true",
      },
    ],
  },
} satisfies Record<string, Tool>;

export type ToolKey = keyof typeof TOOLS;
